"""A source file while it is being read, wherever it lies."""

import hashlib
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from msgspec.structs import replace

from docbeam.backends.files import FileInfo, files_at
from docbeam.schemas.errors import DocumentError, ErrorCode, Unavailable
from docbeam.schemas.jobs import DocumentRef
from docbeam.schemas.settings import Limits
from docbeam.schemas.text import sha256
from docbeam.transforms.parse.errors import check_size, missing


class SourceFile(ExitStack):
    """One look at a source. Its bytes are fetched only if they are needed."""

    def __init__(self, ref: DocumentRef, limits: Limits) -> None:
        super().__init__()
        self.ref = ref
        self._limits = limits
        self._files = files_at(ref.source)
        self._info: FileInfo | None = None
        self._path: Path | None = None
        self._was_opened = False

    def look(self) -> None:
        if self.ref.invalid:
            raise DocumentError(ErrorCode.INVALID_MESSAGE, self.ref.invalid)
        if self.ref.is_row:
            return
        with _source_faults():
            self._info = self._files.stat(self.ref.source)
            if self._info is None:
                raise IsADirectoryError if self._files.is_folder(self.ref.source) else FileNotFoundError
        same = self._info.stamp == self.ref.stamp
        self.ref = replace(
            with_info(self.ref, self._info), content_hash=self.ref.content_hash if same else ""
        )

    def has_changed(self) -> bool:
        if self.ref.is_row or self.ref.invalid:
            return False
        try:
            now = self._files.stat(self.ref.source)
        except (OSError, Unavailable):
            return True
        return (now and now.stamp) != (self._info and self._info.stamp)

    def content_hash(self) -> str:
        if self.ref.content_hash:
            return self.ref.content_hash
        if self.ref.text is not None:
            return sha256(self.ref.text)
        path = self.path()
        with _source_faults(), path.open("rb", buffering=0) as file:
            self._was_opened = True
            return hashlib.file_digest(file, "sha256").hexdigest()

    def path(self) -> Path:
        if self._path is None:
            check_size(self.ref.size, self._limits)
            if self.ref.text is not None:
                file = self.enter_context(tempfile.NamedTemporaryFile(prefix="docbeam-"))  # noqa: SIM115
                self._path = Path(file.name)
                self._path.write_bytes(self.ref.text.encode())
            else:
                with _source_faults():
                    self._path = self.enter_context(self._files.local_copy(self.ref.source))
        return self._path

    def readable_path(self) -> Path:
        path = self.path()
        if not self._was_opened:
            with _source_faults():
                path.open("rb").close()
            self._was_opened = True
        return path


def may_exist(location: str) -> bool:
    try:
        return files_at(location).stat(location) is not None
    except OSError:
        return True  # the read stage meets the same fault, and records it


def with_info(ref: DocumentRef, info: FileInfo) -> DocumentRef:
    return replace(
        ref, size=info.size, stamp=info.stamp if info.settled else "", object_type=info.content_type
    )


@contextmanager
def _source_faults() -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        raise missing() from None
    except IsADirectoryError:
        message = "This is a folder whose files could not be listed. Check its permissions."
        raise DocumentError(ErrorCode.SOURCE_UNREADABLE, message) from None
    except OSError as error:
        message = f"The file could not be read ({error.strerror}). Mend that, and run again."
        raise DocumentError(ErrorCode.SOURCE_UNREADABLE, message) from None
    except Unavailable as error:
        raise DocumentError(ErrorCode.SOURCE_UNREADABLE, str(error)) from error
