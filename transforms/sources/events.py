"""Pub/Sub messages to document references: Cloud Storage notifications, or plain references.

Messages come at least once and in any order, and an overwrite also sends a delete. So a message
is only a hint to look at the live object, and what that shows decides.
"""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Protocol

import msgspec

from docbeam.backends.files import files_at, is_remote
from docbeam.schemas.errors import DocumentError, ErrorCode, UsageError
from docbeam.schemas.jobs import DocumentRef, Outcome, Source
from docbeam.transforms.commit import write
from docbeam.transforms.identity import document_id
from docbeam.transforms.parse import read
from docbeam.transforms.sources import plan
from docbeam.transforms.sources.listing import covers
from docbeam.transforms.sources.manifest import entry_ref
from docbeam.transforms.worker import Worker

_LONGEST_MESSAGE = 2**20


class Message(Protocol):
    data: bytes
    attributes: Mapping[str, str] | None


def read_events(
    sources: Sequence[Source], worker: Worker, messages: Sequence[Message]
) -> Iterator[DocumentRef | Outcome]:
    """With `sources`, only the documents within them are taken."""
    if worker.is_time_to_recover():  # a stream has no next run to do it
        write.recover(worker)
    refs = []
    for message in messages:
        try:
            refs += _refs(worker, message, sources)
        except UsageError as error:
            yield _refuse(worker, message, str(error))
    yield from plan.with_stamps(list({ref.document_id: ref for ref in refs}.values()))


def _refs(worker: Worker, message: Message, sources: Sequence[Source]) -> list[DocumentRef]:
    run, attributes = worker.run, message.attributes or {}
    if not {"bucketId", "objectId"} <= set(attributes):
        ref = entry_ref(_entry(message.data), "", run.settings.root)
        if sources and not any(covers(source, ref.source) for source in sources):
            raise UsageError("It names a document outside the sources of this run.")
        if not sources and not is_remote(ref.source):
            # Whoever may publish to the topic must not thereby read this machine's files.
            raise UsageError("It must name a gs:// object, or a file in a folder that the run was given.")
        return [ref]
    bucket = f"gs://{attributes['bucketId']}"
    location = f"{bucket}/{attributes['objectId']}"
    wanted = any(covers(source, location) for source in sources or [Source("folder", bucket)])
    if (
        not wanted
        or location.startswith(f"{run.output}/")
        or not (run.remove_missing or _may_exist(location))
    ):
        return []
    return [DocumentRef(document_id(location, run.settings.root), location)]


def _entry(data: bytes) -> dict[str, Any]:
    """A manifest's line, or just a URI."""
    try:
        text = data.decode("utf-8-sig").strip() if len(data) <= _LONGEST_MESSAGE else ""
        if text.startswith(("gs://", "/")):
            return {"source": text}
        return msgspec.json.decode(text, type=dict[str, Any])
    except (UnicodeDecodeError, msgspec.DecodeError, RecursionError):
        raise UsageError('It must be a URI, or JSON such as {"source": "gs://bucket/a.pdf"}.') from None


def _may_exist(location: str) -> bool:
    try:
        return files_at(location).stat(location) is not None
    except OSError:
        return True  # the read stage meets the same fault, and records it


def _refuse(worker: Worker, message: Message, problem: str) -> Outcome:
    """It can never succeed, so it is recorded once and not retried."""
    digest = hashlib.sha256(message.data).hexdigest()[:16]
    ref = DocumentRef(f"message-{digest}", f"pubsub://message/{digest}", given_id=True)
    return read.refuse(
        worker, ref, DocumentError(ErrorCode.INVALID_MESSAGE, f"A message was refused. {problem}")
    )
