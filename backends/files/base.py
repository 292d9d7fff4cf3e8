"""What docbeam needs of a place that holds files. Locations are absolute, with `/` between parts."""

from collections.abc import Iterator
from contextlib import AbstractContextManager
from pathlib import Path
from typing import NamedTuple, Protocol


class FileInfo(NamedTuple):
    location: str
    size: int
    stamp: str  # changes whenever the content may have
    modified: float
    settled: bool = True  # False while another write could still leave the stamp as it is
    content_type: str | None = None


class UnlistedFolder(NamedTuple):
    location: str


class FileSystem(Protocol):
    """A local fault is an `OSError`. A remote one is an `OSError` too, or `Unavailable` if it may pass."""

    def stat(self, location: str) -> FileInfo | None: ...

    def is_folder(self, location: str) -> bool: ...

    def walk(self, folder: str, depth: int | None = None) -> Iterator[FileInfo | UnlistedFolder]:
        """The files under a folder, at most `depth` levels down. Hidden folders may be left out."""

    def names(self, folder: str) -> list[str]:
        """What stands directly in a folder; nothing if there is no such folder."""

    def local_copy(self, location: str) -> AbstractContextManager[Path]: ...

    def read(self, location: str) -> bytes: ...

    def write(self, location: str, content: bytes | Path, staging: str) -> None:
        """All or nothing. `staging` is a folder beside it, for the unfinished file."""

    def delete(self, location: str) -> None:
        """A file, or a folder with all it holds. It need not exist."""
