"""Matches references with what the catalog knows: one document for each file, with its own metadata."""

import hashlib
import os
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from msgspec.structs import replace
from sqlalchemy import Connection

from docbeam.backends.catalog import sources
from docbeam.backends.catalog.database import Catalog
from docbeam.backends.catalog.sources import StoredSource
from docbeam.backends.files import files_at, is_remote
from docbeam.backends.files.paths import path_key, plain_path, real_path
from docbeam.backends.files.uploaded import relocated
from docbeam.schemas.attributes import is_same_metadata
from docbeam.schemas.errors import Unavailable
from docbeam.schemas.jobs import DocumentRef
from docbeam.schemas.text import canonical
from docbeam.transforms.identity import document_id
from docbeam.transforms.pools import io_map
from docbeam.transforms.sources.source_file import with_info


class Resolved(NamedTuple):
    ref: DocumentRef
    source: StoredSource | None  # if the catalog's record is missing or outdated
    extra: dict[str, Any] | None  # the user's metadata, if the reference changes it
    was_known: bool

    @property
    def changes_metadata(self) -> bool:
        return self.was_known and self.extra is not None


def resolve(catalog: Catalog, refs: Sequence[DocumentRef], root: str | None, output: str) -> list[Resolved]:
    """Give each reference its stored id, its source's version and its encoding. Writes nothing."""
    remote = any(not ref.stamp and is_remote(ref.source) for ref in refs)
    refs = io_map(lambda ref: with_source_version(ref, output), refs, remote=remote)
    matcher = _Matcher(catalog, refs, root)
    # Of two new names that differ only in composition, the composed one gets the plain id.
    return [
        matcher.resolve(ref)
        for ref in sorted(refs, key=lambda ref: not unicodedata.is_normalized("NFC", ref.source))
    ]


def save(db: Connection, resolved: Sequence[Resolved]) -> None:
    sources.save(db, [each.source for each in resolved if each.source])
    sources.set_metadata(
        db, {each.ref.document_id: each.extra for each in resolved if each.extra is not None}
    )


def with_source_version(ref: DocumentRef, output: str) -> DocumentRef:
    """A listing brings each file's version along; a manifest does not."""
    if not (ref.stamp or ref.is_row or ref.invalid):
        with suppress(OSError, Unavailable):  # the read stage meets the same fault, and records it
            ref = relocated(ref, output)
            if info := files_at(ref.source).stat(ref.source):
                return with_info(ref, info)
    return ref


class _Matcher:
    def __init__(self, catalog: Catalog, refs: Sequence[DocumentRef], root: str | None) -> None:
        self._catalog, self._root = catalog, root
        self._folders: dict[str, str] = {}
        self._paths: dict[str, str] = {}
        with catalog.reading() as db:
            self._known = sources.of_files(db, {path_key(self._real(ref.source)) for ref in refs})
            self._known |= sources.load(db, {ref.document_id for ref in refs} - set(self._known))
        self._by_file = defaultdict(set)
        for name, stored in self._known.items():
            self._by_file[stored.real_key].add(name)

    def resolve(self, ref: DocumentRef) -> Resolved:
        states_metadata = ref.sets_extra or bool(ref.extra)
        if not (ref.given_id or ref.retry) and ref.document_id == document_id(ref.source, self._root):
            ref = self._identified(ref, states_metadata)
        key = path_key(self._real(ref.source))
        known = self._known.get(ref.document_id)
        before = known or StoredSource(ref, key)
        if not states_metadata and before.ref.source == ref.source:
            ref = replace(ref, content_type=ref.content_type or before.ref.content_type)
        is_another = before.removed and before.ref.source != ref.source  # under the id of a removed one
        extra = ref.extra if states_metadata or is_another else before.extra
        now = replace(
            before, ref=replace(ref.stored(), size=0, object_type=None), real_key=key, removed=False
        )
        self._known[ref.document_id] = replace(now, extra=extra)
        self._by_file[key].add(ref.document_id)
        return Resolved(
            replace(ref, extra={}, sets_extra=False, encoding=before.encoding, resolved=True),
            now if now != known else None,
            None if is_same_metadata(extra, before.extra) else extra,
            bool(known and not known.removed),
        )

    def _identified(self, ref: DocumentRef, states_metadata: bool) -> DocumentRef:
        """Take the id and the spelling of the oldest stored document that is this very file."""
        real = self._real(ref.source)
        same_file = [
            stored
            for stored in map(self._known.__getitem__, self._by_file[path_key(real)])
            if self._real(stored.ref.source) == real
            and (
                not states_metadata
                if stored.ref.given_id
                else stored.moved or self._has_current_id(stored.ref)
            )
        ]
        if same_file:
            first = min(
                same_file,
                key=lambda each: (each.removed, each.ref.given_id, each.first_seen, each.ref.document_id),
            )
            ref = replace(
                ref, document_id=first.ref.document_id, source=first.ref.source, given_id=first.ref.given_id
            )
            return replace(ref, manifest=first.ref.manifest) if ref.given_id and not first.removed else ref
        holder = self._known.get(ref.document_id)
        if holder and _are_namesakes(holder.ref.source, ref.source):
            spelling = ref.source.removeprefix(self._root or "").encode()
            return replace(ref, document_id=f"{ref.document_id}-{hashlib.sha256(spelling).hexdigest()[:6]}")
        # A new file where a moved one once lay must not take its id.
        plain, count = ref.document_id, 1
        while holder and holder.moved and self._real(holder.ref.source) != real:
            ref = replace(ref, document_id=f"{plain}-{(count := count + 1)}")
            self._known = sources.load(self._catalog, [ref.document_id]) | self._known
            holder = self._known.get(ref.document_id)
        return ref

    def _has_current_id(self, ref: DocumentRef) -> bool:
        """False after `root` has changed, which gives the file another id."""
        return ref.document_id.startswith(document_id(ref.source, self._root))

    def _real(self, location: str) -> str:
        if location not in self._paths:
            self._paths[location] = real_path(location, self._folders)
        return self._paths[location]


def _are_namesakes(one: str, other: str) -> bool:
    """Whether these are two files whose names differ only as composed and decomposed, and so share an id."""
    if one == other or canonical(one) != canonical(other):
        return False
    with suppress(OSError, Unavailable):
        if is_remote(one):
            return files_at(one).stat(one) is not None
        return not os.path.samefile(plain_path(one), plain_path(other))  # noqa: PTH121
    return False
