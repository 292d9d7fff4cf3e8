"""The local file system."""

import os
import shutil
import stat
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext, suppress
from functools import partial
from pathlib import Path

from docbeam.backends.files.base import FileInfo, UnlistedFolder
from docbeam.backends.files.paths import location_of, plain_path


def absolute(location: str, base: str = "") -> str:
    path = os.path.abspath(path_of(base) / path_of(location).expanduser())  # noqa: PTH100  (keeps links)
    return location_of("/" + path.lstrip("/"))  # POSIX lets a leading // stand


def path_of(location: str) -> Path:
    return Path(plain_path(location))


class LocalFiles:
    def stat(self, location: str) -> FileInfo | None:
        try:
            status = os.stat(plain_path(location))  # noqa: PTH116
        except (FileNotFoundError, NotADirectoryError):
            return None
        return _info(location, status) if stat.S_ISREG(status.st_mode) else None

    def is_folder(self, location: str) -> bool:
        return path_of(location).is_dir()

    def walk(self, folder: str, depth: int | None = None) -> Iterator[FileInfo | UnlistedFolder]:
        """Links are followed last, so that a file which lies in the folder comes under its own name first."""
        visited: set[tuple[int, int]] = set()  # links may form a loop
        waiting = deque([(str(path_of(folder)), 1)])
        linked_files: list[os.DirEntry[str]] = []
        while waiting:
            path, level = waiting.pop()
            subfolders = []
            try:
                status = Path(path).stat()
                if (status.st_dev, status.st_ino) in visited:
                    continue
                visited.add((status.st_dev, status.st_ino))
                with os.scandir(path) as entries:
                    for entry in entries:
                        if os.path.isdir(entry):  # noqa: PTH112  (a Path for each file is slow)
                            subfolders += [entry] * (entry.name[0] != "." and entry.name != "lost+found")
                        elif entry.is_symlink():
                            linked_files.append(entry)
                        else:
                            yield from _entry_info(entry)
            except OSError:
                yield UnlistedFolder(location_of(path))
            if depth is None or level < depth:
                for entry in sorted(subfolders, key=lambda entry: entry.name, reverse=True):
                    (waiting.appendleft if entry.is_symlink() else waiting.append)((entry.path, level + 1))
        for entry in linked_files:
            yield from _entry_info(entry)

    def names(self, folder: str) -> list[str]:
        try:
            return [child.name for child in path_of(folder).iterdir()]
        except FileNotFoundError:
            return []

    def local_copy(self, location: str) -> AbstractContextManager[Path]:
        return nullcontext(path_of(location))

    def read(self, location: str) -> bytes:
        return path_of(location).read_bytes()

    def write(self, location: str, content: bytes | Path, staging: str) -> None:
        # Plain strings, and folders only once they are missed, since a run writes four files a document.
        target, unfinished = plain_path(location), f"{plain_path(staging)}/{os.urandom(16).hex()}"
        try:
            _with_folder(unfinished, partial(_fill, unfinished, content))
            _with_folder(target, partial(os.replace, unfinished, target))
        except BaseException:
            Path(unfinished).unlink(missing_ok=True)
            raise

    def delete(self, location: str) -> None:
        path = path_of(location)
        with suppress(FileNotFoundError):
            shutil.rmtree(path) if path.is_dir() else path.unlink()


def _with_folder(path: str, create: Callable[[], object]) -> None:
    """Create the file, and first its folder if that turns out to be missing."""
    try:
        create()
    except FileNotFoundError:
        os.makedirs(path.rpartition("/")[0], exist_ok=True)  # noqa: PTH103
        create()


def _fill(path: str, content: bytes | Path) -> None:
    if isinstance(content, Path):
        shutil.copyfile(content, path)
    else:
        with open(path, "wb") as file:  # noqa: PTH123
            file.write(content)


def _entry_info(entry: os.DirEntry[str]) -> Iterator[FileInfo]:
    try:
        status = entry.stat()
    except OSError:  # a broken link, say; reading it names the cause
        yield FileInfo(location_of(entry.path), 0, "", 0)
        return
    if stat.S_ISREG(status.st_mode):
        yield _info(location_of(entry.path), status)


def _info(location: str, status: os.stat_result) -> FileInfo:
    # The change time gives away an edit whose size and modification time were kept, as by `cp -p`.
    stamp = f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"
    clock_tick = 0.02 if status.st_ctime_ns % 10**9 else 2.0
    settled = abs(time.time() - status.st_ctime) > clock_tick
    return FileInfo(location, status.st_size, stamp, status.st_ctime, settled)
