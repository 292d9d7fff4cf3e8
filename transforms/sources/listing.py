"""From what the user named (files, folders, globs, manifests) to references to documents."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from pathlib import Path

from docbeam.backends.files import FileInfo, UnlistedFolder, files_at, is_remote, locate
from docbeam.schemas.errors import UsageError
from docbeam.schemas.jobs import DocumentRef, Source
from docbeam.schemas.text import canonical, file_name
from docbeam.transforms.identity import document_id
from docbeam.transforms.parse.formats import Formats
from docbeam.transforms.sources.manifest import read_manifest

# The names of the counts that a listing keeps.
PASSED_OVER = "passed_over:"
LISTED = "listed:"
UNLISTED_FOLDERS = "unlisted_folders"

_SUFFIXES = Formats().by_suffix
_WILDCARD = re.compile(r"[*?\[]")
_HIDDEN = (".", "~$", "__MACOSX")


def resolve_sources(locations: Iterable[str | Path], manifests: Iterable[str | Path] = ()) -> list[Source]:
    named = [as_source(str(location)) for location in locations]
    return list(dict.fromkeys([*named, *(Source("manifest", locate(str(each))) for each in manifests)]))


def as_source(text: str) -> Source:
    """A name that exists is taken as it is, even with `[` in it. Only otherwise is it a pattern."""
    if not text:
        raise UsageError("A source is empty. Give a file, a folder or a pattern.")
    location = locate(text)
    files = files_at(location)
    if files.stat(location):
        return Source("file", location)
    if files.is_folder(location):
        return Source("folder", location.rstrip("/"))
    if is_remote(location) and location.endswith("/"):
        return Source("folder", location.rstrip("/"))  # a prefix is there even while it is empty
    parts = location.split("/")
    for depth, part in enumerate(parts):
        if _WILDCARD.search(part) and not files.is_folder("/".join(parts[: depth + 1])):
            source = Source("glob", "/".join(parts[:depth]), "/".join(parts[depth:]))
            if _matches_any(source):
                return source
            if re.search(r"[*?]", source.pattern):
                raise UsageError(f"No document matches {text}.")
    if _suffix(location) in _SUFFIXES:
        return Source("file", location)  # and so a SOURCE_MISSING, which need not stop the others
    raise UsageError(f"There is no file or folder at {text}.")


def list_source(
    source: Source, root: str | None, counts: Counter[str], output: str | None = None
) -> Iterator[DocumentRef]:
    """Adds to `counts` how many documents it listed, and what it passed over. `output` is left out."""
    for ref in _refs(source, root, counts, output):
        counts[f"{LISTED}{source}"] += 1
        yield ref


def covers(source: Source, location: str) -> bool:
    """Whether a listing of this source would give the file, if it were there."""
    if source.kind == "file":
        return location == source.location
    return location.startswith(f"{source.location}/") and _reason_to_pass(source, location) is None


def file_ref(info: FileInfo, root: str | None) -> DocumentRef:
    stamp = info.stamp if info.settled else ""
    return DocumentRef(document_id(info.location, root), info.location, size=info.size, stamp=stamp)


def _refs(
    source: Source, root: str | None, counts: Counter[str], output: str | None
) -> Iterator[DocumentRef]:
    if source.kind == "manifest":
        yield from read_manifest(source.location, root)
    elif source.kind == "file":
        yield DocumentRef(document_id(source.location, root), source.location)
    else:
        own = f"{output}/" if output and output.startswith(f"{source.location}/") else None
        for found in _walk(source):
            if own and found.location.startswith(own):
                continue
            if isinstance(found, UnlistedFolder):
                # It goes on as a document that cannot be read, so that the report names it.
                counts[UNLISTED_FOLDERS] += 1
                yield DocumentRef(document_id(found.location, root), found.location)
            elif (reason := _reason_to_pass(source, found.location)) is None:
                yield file_ref(found, root)
            elif reason:
                counts[f"{PASSED_OVER}{reason}"] += 1


def _walk(source: Source) -> Iterator[FileInfo | UnlistedFolder]:
    depth = None if source.kind == "folder" or "**" in source.pattern else source.pattern.count("/") + 1
    return files_at(source.location).walk(source.location or "/", depth)


def _matches_any(source: Source) -> bool:
    return any(isinstance(found, FileInfo) and covers(source, found.location) for found in _walk(source))


def _reason_to_pass(source: Source, location: str) -> str | None:
    """None for a document; empty for a file that the pattern leaves out, which is not worth counting."""
    inner = location.removeprefix("file://").removeprefix(source.location)
    parts = canonical(inner).strip("/").split("/")
    if source.pattern and not _matches(parts, canonical(source.pattern).split("/")):
        return ""
    if any(part.startswith(_HIDDEN) for part in parts):
        return "hidden"
    suffix = _suffix(location)
    if suffix in _SUFFIXES:
        return None
    return suffix if re.fullmatch(r"\.[a-z][a-z0-9]{0,7}", suffix) else "other"


def _matches(parts: list[str], pattern: list[str]) -> bool:
    if not pattern or not parts:
        return not parts and set(pattern) <= {"**"}
    if pattern[0] == "**":
        return any(_matches(parts[skipped:], pattern[1:]) for skipped in range(len(parts) + 1))
    return fnmatchcase(parts[0], pattern[0]) and _matches(parts[1:], pattern[1:])


def _suffix(location: str) -> str:
    _, dot, suffix = file_name(location).rpartition(".")
    return f".{suffix.lower()}" if dot else ""
