"""The patterns of `ingest --exclude`. They work as those of a .gitignore file do, in any letter case."""

import fnmatch
import functools
import re
from collections.abc import Iterator, Mapping, Sequence

from docbeam.backends.files.paths import plain_path, real_path
from docbeam.schemas.errors import UsageError
from docbeam.schemas.jobs import Source
from docbeam.schemas.text import canonical


def folder_of(source: Source) -> str:
    """Return the folder that a source's patterns are remembered under, however its path was spelled."""
    return canonical(real_path(source.location or "/")).rstrip("/")


def relative_pattern(pattern: str, source: Source) -> str:
    """Return the pattern as it is remembered. A leading `/` ties it to the source's own folder."""
    pattern = canonical(pattern).strip()
    for folder in (canonical(plain_path(source.location)), folder_of(source)):
        if pattern.startswith(f"{folder}/"):
            return pattern.removeprefix(folder)
    parts = pattern.split("/")
    if not set(parts) - {"", "."} or ".." in parts or "://" in pattern:
        raise UsageError("--exclude takes a pattern relative to the source, such as 'drafts' or '*.xlsx'.")
    return pattern[1:] if pattern.startswith("./") else pattern


def excludes(pattern: str, path: str) -> bool:
    """Whether the pattern matches a relative path, or a folder that it lies in."""
    return _starts_with(canonical(path).casefold().split("/"), _parts(pattern))


def patterns_within(patterns: Sequence[str], subfolder: str) -> Iterator[str]:
    """Give the patterns that exclude the same files of a subfolder, but are relative to it."""
    names = subfolder.casefold().split("/")
    for pattern in patterns:
        parts = [part for part in pattern.split("/") if part]
        if "/" not in pattern.rstrip("/"):
            yield pattern
            continue
        for at, compiled in enumerate(_parts(pattern)):
            if compiled is None or at == len(names):
                yield "/" + "/".join(parts[at:])
                break
            if not compiled.match(names[at]):
                break


class Exclusions:
    """The patterns that bear on one source: its own, and those of the folders above and below it."""

    def __init__(self, by_folder: Mapping[str, Sequence[str]], source: Source) -> None:
        self._own = own = f"{folder_of(source)}/"
        self._rules = [
            (prefix, pattern)
            for folder, patterns in by_folder.items()
            if (prefix := f"{folder}/").startswith(own) or own.startswith(prefix)
            for pattern in patterns
            # Whoever names an excluded folder as the source is asking for it.
            if prefix.startswith(own) or not excludes(pattern, own.removeprefix(prefix).rstrip("/"))
        ]

    def pattern_for(self, inner: str, location: str, folders: dict[str, str] | None = None) -> str | None:
        """Return the pattern that excludes a file, by its path within the source or by what it links to."""
        if not self._rules:
            return None
        paths = {self._own + canonical(inner), canonical(real_path(location, folders))}
        for prefix, pattern in self._rules:
            if any(path.startswith(prefix) and excludes(pattern, path[len(prefix) :]) for path in paths):
                return pattern
        return None


@functools.lru_cache(maxsize=4096)
def _parts(pattern: str) -> tuple[re.Pattern[str] | None, ...]:
    """Compile each part of a pattern. None stands for `**`, which a pattern with no slash begins with."""
    pattern = pattern.casefold().rstrip("/")
    parts = [part for part in pattern.split("/") if part] if "/" in pattern else ["**", pattern]
    # Brackets also stand for themselves, since names such as `[대외비] 계획.hwp` are common.
    return tuple(
        None
        if part == "**"
        else re.compile(f"{fnmatch.translate(part)}|{fnmatch.translate(part.replace('[', '[[]'))}")
        for part in parts
    )


def _starts_with(path: Sequence[str], pattern: Sequence[re.Pattern[str] | None]) -> bool:
    if not pattern:
        return True
    if pattern[0] is None:
        return any(_starts_with(path[skipped:], pattern[1:]) for skipped in range(len(path) + 1))
    return bool(path and pattern[0].match(path[0])) and _starts_with(path[1:], pattern[1:])
