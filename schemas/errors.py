"""What can go wrong: with one document, with the way docbeam was called, or with a whole run."""

import errno
from enum import StrEnum


class ErrorCode(StrEnum):
    UNSUPPORTED_FORMAT = "UNSUPPORTED_FORMAT"
    EMPTY_DOCUMENT = "EMPTY_DOCUMENT"
    TEXT_DECODE_FAILED = "TEXT_DECODE_FAILED"
    ENCRYPTED_DOCUMENT = "ENCRYPTED_DOCUMENT"
    OCR_REQUIRED = "OCR_REQUIRED"
    PARSE_FAILED = "PARSE_FAILED"
    LIMIT_EXCEEDED = "LIMIT_EXCEEDED"
    SOURCE_MISSING = "SOURCE_MISSING"
    DUPLICATE_ID = "DUPLICATE_ID"
    INVALID_MESSAGE = "INVALID_MESSAGE"
    CHUNK_MISMATCH = "CHUNK_MISMATCH"
    INTERRUPTED = "INTERRUPTED"
    PARSER_KILLED = "PARSER_KILLED"
    SOURCE_UNREADABLE = "SOURCE_UNREADABLE"
    STORE_UNAVAILABLE = "STORE_UNAVAILABLE"
    MODEL_UNAVAILABLE = "MODEL_UNAVAILABLE"
    PLUGIN_FAILED = "PLUGIN_FAILED"
    INTERNAL_ERROR = "INTERNAL_ERROR"

    @property
    def retryable(self) -> bool:
        """Whether the same bytes under the same settings may succeed another time."""
        return self in TRANSIENT or self in _BUGS


# Code must be mended first, so it is the next run that tries again.
_BUGS = {ErrorCode.PLUGIN_FAILED, ErrorCode.INTERNAL_ERROR}
TRANSIENT = {
    ErrorCode.CHUNK_MISMATCH,
    ErrorCode.INTERRUPTED,
    ErrorCode.PARSER_KILLED,
    ErrorCode.SOURCE_UNREADABLE,
    ErrorCode.STORE_UNAVAILABLE,
    ErrorCode.MODEL_UNAVAILABLE,
}


class DocbeamError(Exception):
    """The command could not finish. The message says what to mend, and is safe to show."""


class UsageError(DocbeamError):
    """The arguments or the settings are wrong."""


class Unavailable(DocbeamError):
    """A server cannot be reached just now, so the same call may work later."""


class ValueRefused(DocbeamError):
    """The catalog will not hold a value, which is the fault of one document among those written."""


class DocumentError(DocbeamError):
    """One document cannot be indexed. The message holds no document text, path or stack trace."""

    def __init__(self, code: ErrorCode, message: str) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message

    def __str__(self) -> str:
        return self.message

    @property
    def is_outage(self) -> bool:
        """Whether a service is away, so that any other document would fail too."""
        return isinstance(self.__cause__, Unavailable)


def missing_extra(user: str, extra: str) -> UsageError:
    return UsageError(
        f"{user} needs docbeam's `{extra}` extra. In docbeam's folder: pip install '.[{extra}]'"
    )


def is_disk_fault(error: BaseException) -> bool:
    """Whether a write failed for want of room or permission, which is no document's fault."""
    faults = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS, errno.EACCES, errno.EPERM)
    return isinstance(error, OSError) and error.errno in faults
