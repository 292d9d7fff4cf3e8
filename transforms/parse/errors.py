"""The errors that every reader raises in the same words."""

from docbeam.schemas.errors import DocumentError, ErrorCode
from docbeam.schemas.settings import MEGABYTE, Limits


def too_much_text(limits: Limits) -> DocumentError:
    return DocumentError(
        ErrorCode.LIMIT_EXCEEDED,
        f"The text is longer than {limits.characters:,} characters. "
        "Split the file, or raise limits.characters.",
    )


def no_text() -> DocumentError:
    return DocumentError(ErrorCode.EMPTY_DOCUMENT, "The file holds no text. Check that it was saved in full.")


def missing() -> DocumentError:
    return DocumentError(ErrorCode.SOURCE_MISSING, "The file is not there. Check its name.")


def check_size(size: int, limits: Limits) -> None:
    if size > limits.file_mb * MEGABYTE:
        raise DocumentError(
            ErrorCode.LIMIT_EXCEEDED,
            f"The file is larger than {limits.file_mb} MB. Split it, or raise limits.file_mb.",
        )
