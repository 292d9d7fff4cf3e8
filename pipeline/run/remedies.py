"""Failures grouped by code, each with what mends it."""

import shlex
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from msgspec import Struct

from docbeam.schemas.errors import ErrorCode


class _Remedy(NamedTuple):
    advice: str
    options: str = ""  # of the retry


_REMEDIES = {
    ErrorCode.UNSUPPORTED_FORMAT: _Remedy(
        "Convert or rename the files as their messages say, or exclude them."
    ),
    ErrorCode.EMPTY_DOCUMENT: _Remedy("They hold no text. Replace the files, or exclude them."),
    ErrorCode.TEXT_DECODE_FAILED: _Remedy(
        "Name their encoding; files from Korean Windows are cp949.", "--set parse.encoding=cp949"
    ),
    ErrorCode.ENCRYPTED_DOCUMENT: _Remedy("Save them again without the password or the DRM."),
    ErrorCode.OCR_REQUIRED: _Remedy("They are scans, which Tesseract can read.", "--ocr"),
    ErrorCode.PARSE_FAILED: _Remedy("They are damaged. Fetch them or save them again."),
    ErrorCode.LIMIT_EXCEEDED: _Remedy("Split the files, or raise the limit that their messages name."),
    ErrorCode.SOURCE_MISSING: _Remedy("Put the files back, or take them out of their manifest."),
    ErrorCode.SOURCE_UNREADABLE: _Remedy("Check their permissions, and that the disk or bucket is there."),
    ErrorCode.DUPLICATE_ID: _Remedy("Give each source an id of its own, and ingest them again."),
    ErrorCode.INVALID_MESSAGE: _Remedy("Correct the messages or rows, and send them again."),
    ErrorCode.CHUNK_MISMATCH: _Remedy("Check any step of your own that changes a segment."),
    ErrorCode.INTERRUPTED: _Remedy("Their run was stopped first."),
    ErrorCode.PARSER_KILLED: _Remedy("The machine may have run out of memory.", "--workers 1"),
    ErrorCode.STORE_UNAVAILABLE: _Remedy("Check that the stores are up, and have room."),
    ErrorCode.MODEL_UNAVAILABLE: _Remedy("Check the model's server and its key, or install Tesseract."),
    ErrorCode.PLUGIN_FAILED: _Remedy("Mend the plug-in, by the traceback in the log."),
    ErrorCode.INTERNAL_ERROR: _Remedy(
        "This is a bug in docbeam. Report the traceback in the log, and upgrade."
    ),
}
_NOT_RETRIED = (ErrorCode.DUPLICATE_ID, ErrorCode.INVALID_MESSAGE)  # the catalog has no file for them


class FailureGroup(Struct):
    code: ErrorCode
    count: int
    advice: str
    command: str | None  # to run once the advice is followed


def group_failures(
    failures: Iterable[tuple[ErrorCode, str]], common_options: Iterable[str], limits: dict[str, int]
) -> list[FailureGroup]:
    """Group codes with their messages, the commonest first. `limits` are the present ones, by key."""
    counts, raised = Counter[ErrorCode](), set[str]()
    for code, message in failures:
        counts[code] += 1
        raised.update(f"--set {key}={2 * value}" for key, value in limits.items() if key in message)
    common, groups = shlex.join(common_options), []
    for code, count in counts.most_common():
        advice, options = _REMEDIES[code]
        if code == ErrorCode.LIMIT_EXCEEDED:
            options = " ".join(sorted(raised))
        command = " ".join(filter(None, ["docbeam ingest --retry-failed --code", code, options, common]))
        groups.append(FailureGroup(code, count, advice, None if code in _NOT_RETRIED else command))
    return groups
