"""From what the user named (files, folders, globs, manifests) to references to documents."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from docbeam.backends.files import FileInfo, UnlistedFolder, files_at, is_remote, locate
from docbeam.backends.files.paths import plain_path, real_path
from docbeam.backends.files.uploaded import UPLOADS
from docbeam.schemas.errors import UsageError
from docbeam.schemas.jobs import DocumentRef, Source
from docbeam.schemas.settings import IndexSpec
from docbeam.schemas.text import file_name
from docbeam.transforms.identity import document_id
from docbeam.transforms.parse.formats import Formats
from docbeam.transforms.plugins import installed_formats
from docbeam.transforms.sources.globs import matches
from docbeam.transforms.sources.manifest import read_manifest
from docbeam.transforms.sources.source_file import with_info

# The names of the counts that a listing keeps.
PASSED_OVER = "passed_over:"
LISTED = "listed:"
UNLISTED_FOLDERS = "unlisted_folders"

_WILDCARD = re.compile(r"[*?\[]")
_HIDDEN = (".", "~$", "__MACOSX")


class Subfolder(NamedTuple):
    """A part of a source on a bucket, which any worker may list."""

    source: Source
    location: str


class Listing:
    """The rules by which the files of a source become documents. The output's own files never do."""

    def __init__(self, settings: IndexSpec | None = None, output: str | None = None) -> None:
        settings = settings or IndexSpec()
        self.root = settings.root
        slots = [slot for slot in (*settings.plugins, *installed_formats()) if slot.startswith("formats.")]
        self._suffixes = {*Formats().by_suffix, *(slot.removeprefix("formats") for slot in slots)}
        self._output = output and real_path(output)

    def sources(self, locations: Iterable[str | Path], manifests: Iterable[str | Path] = ()) -> list[Source]:
        """Manifests come first, so that a file which one gives an id is listed under that id."""
        listed = [Source("manifest", locate(str(each))) for each in manifests]
        return list(dict.fromkeys([*listed, *(self.source(str(location)) for location in locations)]))

    def source(self, text: str) -> Source:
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
                if any(
                    isinstance(each, FileInfo) and self.covers(source, each.location)
                    for each in _walk(source)
                ):
                    return source
                if re.search(r"[*?]", source.pattern):
                    raise UsageError(f"No document matches {text}.")
        if _suffix(location) in self._suffixes:
            return Source("file", location)  # and so a SOURCE_MISSING, which need not stop the others
        raise UsageError(f"There is no file or folder at {text}.")

    def documents(self, source: Source | Subfolder, counts: Counter[str]) -> Iterator[DocumentRef]:
        """List a source. `counts` gets how many documents it gave, and what it passed over."""
        refs: Iterable[DocumentRef]
        if isinstance(source, Subfolder):
            source, found = source.source, files_at(source.location).walk(source.location)
            refs = self._files(source, found, counts)
        elif source.kind == "manifest":
            refs = read_manifest(source.location, self.root)
        elif source.kind == "file":
            refs = [self.ref(source.location)]
        else:
            refs = self._files(source, _walk(source), counts)
        return _counted(source, refs, counts)

    def split(self, source: Source | Subfolder, counts: Counter[str]) -> Iterator[DocumentRef | Subfolder]:
        """List one level of a folder on a bucket, and give its subfolders. Others are listed whole."""
        whole = source.source if isinstance(source, Subfolder) else source
        if not (is_remote(source.location) and whole.kind in ("folder", "glob") and _depth(whole) is None):
            yield from self.documents(source, counts)
            return
        from docbeam.backends.files.gcs import gcs_files

        for found in gcs_files().level(source.location):
            if isinstance(found, str):
                yield Subfolder(whole, found)
            else:
                yield from _counted(whole, self._files(whole, [found], counts), counts)

    def covers(self, source: Source, location: str) -> bool:
        """Whether a listing of this source would give the file, if it were there."""
        if source.kind == "file":
            return real_path(location) == real_path(source.location)
        return self._reason_to_pass(source, location) is None and not self.is_output(source, location)

    def is_output(self, source: Source, location: str, folders: dict[str, str] | None = None) -> bool:
        """Whether the file is the output's own. In a source that is the output itself, only uploads are."""
        if not self._output:
            return False
        path = real_path(location, folders)
        for own in (f"{self._output}/", f"{self._output}/{UPLOADS}/"):
            if path.startswith(own) and not f"{real_path(source.location)}/".startswith(own):
                return True
        return False

    def ref(self, location: str) -> DocumentRef:
        return DocumentRef(document_id(location, self.root), location)

    def _files(
        self, source: Source, listed: Iterable[FileInfo | UnlistedFolder], counts: Counter[str]
    ) -> Iterator[DocumentRef]:
        folders: dict[str, str] = {}
        for found in listed:
            if self.is_output(source, found.location, folders):
                continue
            if isinstance(found, UnlistedFolder):
                # It goes on as a document that cannot be read, so that the report names it.
                counts[UNLISTED_FOLDERS] += 1
                yield self.ref(found.location)
            elif (reason := self._reason_to_pass(source, found.location)) is None:
                yield with_info(self.ref(found.location), found)
            elif reason:
                counts[f"{PASSED_OVER}{reason}"] += 1

    def _reason_to_pass(self, source: Source, location: str) -> str | None:
        """None for a document; empty for a file outside the source or its pattern, which is not counted."""
        inner = _relative(source, location)
        if inner is None or (source.pattern and not matches(inner, source.pattern)):
            return ""
        if any(part.startswith(_HIDDEN) for part in inner.split("/")):
            return "hidden"
        suffix = _suffix(location)
        if suffix in self._suffixes:
            return None
        return suffix if re.fullmatch(r"\.[a-z][a-z0-9]{0,7}", suffix) else "other"


def _counted(source: Source, refs: Iterable[DocumentRef], counts: Counter[str]) -> Iterator[DocumentRef]:
    for ref in refs:
        counts[f"{LISTED}{source}"] += 1
        yield ref


def _relative(source: Source, location: str) -> str | None:
    """Return the file's path within the source: as it is spelled, or else with links resolved."""
    for resolve in (plain_path, real_path):
        path, folder = resolve(location), resolve(source.location or "/").rstrip("/") + "/"
        if path.startswith(folder):
            return path.removeprefix(folder)
    return None


def _depth(source: Source) -> int | None:
    return None if source.kind == "folder" or "**" in source.pattern else source.pattern.count("/") + 1


def _walk(source: Source) -> Iterator[FileInfo | UnlistedFolder]:
    return files_at(source.location).walk(source.location or "/", _depth(source))


def _suffix(location: str) -> str:
    _, dot, suffix = file_name(location).rpartition(".")
    return f".{suffix.lower()}" if dot else ""
