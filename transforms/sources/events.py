"""Pub/Sub messages to document references: Cloud Storage notifications, or plain references.

Messages come at least once and in any order, and an overwrite also sends a delete. So a message
is only a hint to look at the live object, and what that shows decides.
"""

from collections.abc import Mapping, Sequence
from typing import Any, Protocol

import msgspec
from msgspec.structs import replace

from docbeam.backends.files import is_remote, locate
from docbeam.schemas.errors import UsageError
from docbeam.schemas.jobs import DocumentRef, Source
from docbeam.transforms.sources.listing import Listing
from docbeam.transforms.sources.manifest import entry_ref, invalid_ref
from docbeam.transforms.sources.source_file import may_exist

_LONGEST_MESSAGE = 10**7  # bytes, which is Pub/Sub's own limit


class Message(Protocol):
    data: bytes
    attributes: Mapping[str, str] | None


class EventReader:
    def __init__(self, listing: Listing, sources: Sequence[Source], *, prune: bool, allow_text: bool) -> None:
        """With `sources`, only the files within them are taken. With `prune`, missing ones are removed."""
        self._listing, self._sources, self._prune, self._allow_text = listing, sources, prune, allow_text

    def read(self, messages: Sequence[Message]) -> list[DocumentRef]:
        """Return one reference for each document. The last message that states its metadata counts."""
        refs: dict[str, DocumentRef] = {}
        for message in messages:
            try:
                ref = self._ref(message)
            except UsageError as error:
                ref = invalid_ref("message", message.data, str(error))
            if ref and (ref.sets_extra or ref.document_id not in refs):
                refs[ref.document_id] = replace(ref, remove_if_missing=self._prune)
        return list(refs.values())

    def _ref(self, message: Message) -> DocumentRef | None:
        attributes = message.attributes or {}
        if not {"bucketId", "objectId"} <= set(attributes):
            return self._admitted(self._named_in(message.data))
        bucket = f"gs://{attributes['bucketId']}"
        location = f"{bucket}/{attributes['objectId']}"
        wanted = any(
            self._listing.covers(each, location) for each in self._sources or [Source("folder", bucket)]
        )
        return self._listing.ref(location) if wanted and (self._prune or may_exist(location)) else None

    def _named_in(self, data: bytes) -> DocumentRef:
        """Read a manifest's line, or just a URI."""
        try:
            text = data.decode("utf-8-sig").strip() if len(data) <= _LONGEST_MESSAGE else ""
            if text.startswith(("gs://", "/")) and "\0" not in text:
                return self._listing.ref(locate(text))
            return entry_ref(msgspec.json.decode(text, type=dict[str, Any]), "", self._listing.root)
        except (UnicodeDecodeError, msgspec.DecodeError, RecursionError):
            raise UsageError('It must be a URI, or JSON such as {"source": "gs://bucket/a.pdf"}.') from None

    def _admitted(self, ref: DocumentRef) -> DocumentRef:
        if ref.is_row:
            if not self._allow_text:
                raise UsageError("It carries text, which needs --set cluster.text_in_messages=true.")
        elif self._sources and not any(self._listing.covers(source, ref.source) for source in self._sources):
            raise UsageError("It names a document outside the sources of this run.")
        elif not self._sources and not is_remote(ref.source):
            # Whoever may publish to the topic must not thereby read this machine's files.
            raise UsageError("It must name a gs:// object, or a file in a folder that the run was given.")
        return ref
