"""From what the user named (files, folders, globs, manifests) to references to documents."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from docbeam.backends.files import FileInfo, UnlistedFolder, files_at, is_remote, locate
from docbeam.backends.files.paths import plain_path, real_path
from docbeam.backends.files.uploaded import UPLOADS
from docbeam.schemas.errors import UsageError
from docbeam.schemas.jobs import DocumentRef, Source
from docbeam.schemas.settings import IndexSpec
from docbeam.schemas.text import canonical
from docbeam.transforms.identity import document_id
from docbeam.transforms.parse.formats import BUILT_IN, Formats, suffix_of
from docbeam.transforms.parse.sniff import REFUSED_SUFFIXES
from docbeam.transforms.plugins import installed_formats
from docbeam.transforms.sources.exclusions import Exclusions
from docbeam.transforms.sources.globs import matches
from docbeam.transforms.sources.manifest import read_manifest
from docbeam.transforms.sources.source_file import with_info
from docbeam.transforms.sources.spellings import as_on_disk

# The names of the counts that a listing keeps.
PASSED_OVER = "passed_over:"
LISTED = "listed:"
EXCLUDED_BY = "excluded_by:"
UNLISTED_FOLDERS = "unlisted_folders"

_WILDCARD = re.compile(r"[*?\[]")
_HIDDEN = (".", "~$")
_EXCLUDED = "excluded"
_PAGE = 1000


class Subfolder(NamedTuple):
    """A part of a source on a bucket, which any worker may list."""

    source: Source
    location: str


class ListingRecords:
    """What a listing asks of an index, and tells it. This one is for a listing that has no index."""

    def exclusions(self) -> Mapping[str, Sequence[str]]:
        """Return the patterns of `--exclude`, by folder."""
        return {}

    def served(self, locations: Collection[str]) -> set[str]:
        """Return those of the files that are indexed."""
        return set()

    def add_passed_over(self, files: Sequence[tuple[str, str]]) -> None:
        """Record files that were not taken, each with the reason."""


class _Reason(NamedTuple):
    """Why a file is passed over."""

    kind: str  # what the report counts it as
    explanation: str
    spares_served: bool = False  # a file that is already indexed is taken all the same
    pattern: str | None = None


class Listing:
    """The rules by which the files of a source become documents. The output's own files never do."""

    def __init__(
        self,
        settings: IndexSpec | None = None,
        output: str | None = None,
        records: ListingRecords | None = None,
    ) -> None:
        settings = settings or IndexSpec()
        self.root = settings.root
        slots = [slot for slot in (*settings.plugins, *installed_formats()) if slot.startswith("formats.")]
        added = {slot.removeprefix("formats") for slot in slots}
        self._readable = added | set(Formats().by_suffix)
        self._taken = added | _suffixes_of(settings.listing.formats)
        self._skipped = {canonical(name).casefold() for name in settings.listing.skip_folders}
        self._records = records or ListingRecords()
        self._output = output and real_path(output)

    def sources(self, locations: Iterable[str | Path], manifests: Iterable[str | Path] = ()) -> list[Source]:
        """Manifests come first, so that a file which one gives an id is listed under that id."""
        listed = [Source("manifest", locate(str(each))) for each in manifests]
        return list(dict.fromkeys([*listed, *(self.source(str(location)) for location in locations)]))

    def source(self, text: str) -> Source:
        """A name that exists is taken as it is, even with `[` in it. Only otherwise is it a pattern."""
        if not text:
            raise UsageError("A source is empty. Give a file, a folder or a pattern.")
        location = as_on_disk(locate(text))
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
                if any(self._is_candidate(source, each) for each in _walk(source)):
                    return source
                if re.search(r"[*?]", source.pattern):
                    raise UsageError(f"No document matches {text}.")
        if suffix_of(location) in self._readable:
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
        inner = _relative(source, location)
        if inner is None or not _fits(source, inner) or self.is_output(source, location):
            return False
        reason = self._reason_to_pass(self._exclusions(source), inner, location)
        return reason is None or (reason.spares_served and bool(self._records.served([location])))

    def gives(self, source: Source, ref: DocumentRef) -> bool:
        """Whether a known document belongs to the source."""
        return (
            ref.manifest == source.location if source.kind == "manifest" else self.covers(source, ref.source)
        )

    def excludes(self, source: Source, location: str) -> bool:
        """Whether the file is within the source, and `--exclude` has named it."""
        inner = _relative(source, location)
        return bool(inner and _fits(source, inner) and self._exclusions(source).pattern_for(inner, location))

    def skips(self, source: Source, location: str) -> bool:
        """Whether the file lies in one of the source's tool folders."""
        return bool(self._tool_folder((_relative(source, location) or "").split("/")[:-1]))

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

    def _is_candidate(self, source: Source, found: FileInfo | UnlistedFolder) -> bool:
        """Whether a glob matches a file that can be read, even one that the listing will pass over."""
        inner = _relative(source, found.location) if isinstance(found, FileInfo) else None
        return bool(inner and _fits(source, inner) and suffix_of(found.location) in self._readable)

    def _files(
        self, source: Source, listed: Iterable[FileInfo | UnlistedFolder], counts: Counter[str]
    ) -> Iterator[DocumentRef]:
        folders: dict[str, str] = {}
        exclusions = self._exclusions(source)
        others: list[tuple[FileInfo, _Reason]] = []
        for found in listed:
            if self.is_output(source, found.location, folders):
                continue
            inner = _relative(source, found.location)
            if isinstance(found, UnlistedFolder):
                if not (inner and self._skips_folder(exclusions, inner, found.location)):
                    # It goes on as a document that cannot be read, so that the report names it.
                    counts[UNLISTED_FOLDERS] += 1
                    yield self.ref(found.location)
            elif inner is not None and _fits(source, inner):
                if reason := self._reason_to_pass(exclusions, inner, found.location, folders):
                    others.append((found, reason))
                else:
                    yield with_info(self.ref(found.location), found)
            if len(others) >= _PAGE:
                yield from self._pass_over(others, counts)
                others = []
        yield from self._pass_over(others, counts)

    def _pass_over(
        self, files: list[tuple[FileInfo, _Reason]], counts: Counter[str]
    ) -> Iterator[DocumentRef]:
        """Count and record these files, and give those that must be kept fresh all the same."""
        spared = [file.location for file, reason in files if reason.spares_served]
        served = self._records.served(spared) if spared else ()
        passed = []
        for file, reason in files:
            if file.location in served:
                yield with_info(self.ref(file.location), file)
            else:
                counts[f"{PASSED_OVER}{reason.kind}"] += 1
                if reason.pattern:
                    counts[f"{EXCLUDED_BY}{reason.pattern}"] += 1
                passed.append((file.location, reason.explanation))
        if passed:
            self._records.add_passed_over(passed)

    def _exclusions(self, source: Source) -> Exclusions:
        return Exclusions(self._records.exclusions(), source)

    def _reason_to_pass(
        self, exclusions: Exclusions, inner: str, location: str, folders: dict[str, str] | None = None
    ) -> _Reason | None:
        """`inner` is the file's path within its source."""
        if pattern := exclusions.pattern_for(inner, location, folders):
            return _Reason(_EXCLUDED, f"matches --exclude {pattern}", pattern=pattern)
        *parents, name = inner.split("/")
        if any(part.startswith(_HIDDEN) for part in (*parents, name)):
            return _Reason("hidden", "hidden, or an Office lock file")
        suffix = suffix_of(location)
        if tool := self._tool_folder(parents):
            explanation = f"in {tool}, which is one of listing.skip_folders"
            return _Reason("in tool folders", explanation, spares_served=suffix in self._readable)
        if suffix in self._taken:
            return None
        if suffix in self._readable:
            return _Reason(suffix, "its format is not one of listing.formats", spares_served=True)
        kind = suffix if re.fullmatch(r"\.[a-z][a-z0-9]{0,7}", suffix) else "other"
        refused = REFUSED_SUFFIXES.get(suffix)
        return _Reason(kind, f"{refused.name}. {refused.advice}" if refused else "not a format that is read")

    def _skips_folder(self, exclusions: Exclusions, inner: str, location: str) -> bool:
        return bool(self._tool_folder(inner.split("/")) or exclusions.pattern_for(inner, location))

    def _tool_folder(self, names: list[str]) -> str | None:
        return next((name for name in names if canonical(name).casefold() in self._skipped), None)


def _suffixes_of(names: Sequence[str]) -> set[str]:
    """Return the suffixes of the formats that `listing.formats` names, each by any one of them."""
    by_suffix, taken = Formats().by_suffix, set[str]()
    for name in names:
        suffix = f".{name.lower().lstrip('.')}"
        named = [each for each in by_suffix.values() if suffix in (".all", f".{each.name}", *each.suffixes)]
        if not named:
            known = ", ".join(each.suffixes[0][1:] for each in BUILT_IN)
            raise UsageError(f"The setting listing.formats is wrong: it takes `all`, or some of {known}.")
        taken.update(suffix for each in named for suffix in each.suffixes)
    return taken


def _fits(source: Source, inner: str) -> bool:
    return not source.pattern or matches(inner, source.pattern)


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
