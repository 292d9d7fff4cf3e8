"""Turns an exception in a plug-in, or a bug of ours, into the failure of one document."""

import logging
import traceback
from collections.abc import Iterator
from contextlib import contextmanager

from docbeam.backends.interrupt import Interrupted
from docbeam.schemas.errors import DocbeamError, DocumentError, ErrorCode, is_disk_fault

log = logging.getLogger(__name__)


class CodeFault(DocumentError):
    """Its message names only the exception's type, since the rest may quote the document."""

    traceback = ""  # as text, so that it can leave a child process


@contextmanager
def blaming_docbeam() -> Iterator[None]:
    """Raise any unexpected exception as INTERNAL_ERROR."""
    try:
        yield
    except Exception as error:
        if isinstance(error, DocbeamError | Interrupted | MemoryError) or is_disk_fault(error):
            raise
        message = (
            f"docbeam itself failed ({type(error).__name__}); the file may be fine. See the log's traceback."
        )
        raise _fault(ErrorCode.INTERNAL_ERROR, message) from None


@contextmanager
def blaming_plugin(name: str) -> Iterator[None]:
    """Raise any exception as PLUGIN_FAILED."""
    try:
        yield
    except (Exception, SystemExit) as error:
        message = f"The plug-in {name} failed ({type(error).__name__}). See the log's traceback."
        raise _fault(ErrorCode.PLUGIN_FAILED, message) from None


def log_traceback(source: str, error: DocumentError) -> None:
    if isinstance(error, CodeFault):
        log.error("%s %s: %s\n%s", error.code, source, error.message, error.traceback)


def _fault(code: ErrorCode, message: str) -> CodeFault:
    fault = CodeFault(code, message)
    fault.traceback = traceback.format_exc()
    return fault
