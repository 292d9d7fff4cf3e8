"""Local paths and `gs://` URIs behind one interface."""

from docbeam.backends.files.base import FileInfo, FileSystem, UnlistedFolder
from docbeam.backends.files.local import LocalFiles, absolute
from docbeam.schemas.errors import UsageError

__all__ = ["FileInfo", "FileSystem", "UnlistedFolder", "files_at", "is_remote", "locate"]


def is_remote(location: str) -> bool:
    return location.startswith("gs://")


def files_at(location: str) -> FileSystem:
    if is_remote(location):
        from docbeam.backends.files.gcs import gcs_files

        return gcs_files()
    return LocalFiles()


def locate(location: str, base: str = "") -> str:
    """The absolute form of what a user typed. A relative path starts from `base`, or from here."""
    scheme, mark, rest = location.partition("://")
    if is_remote(location):
        if not rest.partition("/")[0]:
            raise UsageError("A gs:// URI needs the name of a bucket.")
        return location
    if mark and scheme.isalnum() and scheme != "file":
        raise UsageError(f"{scheme}:// is not supported. Give a local path or a gs:// URI.")
    if is_remote(base) and not location.startswith("/"):
        return f"{base}/{location.removeprefix('./')}"
    return absolute(location, base)
