"""Changes the user's own metadata of a document. Nothing is parsed or embedded."""

from collections.abc import Mapping
from typing import Any

import msgspec
from sqlalchemy import Connection

from docbeam.backends import artifacts
from docbeam.backends.catalog import sources, uploads
from docbeam.backends.catalog.database import writes
from docbeam.backends.row_updates import try_to_update_rows
from docbeam.backends.workspace import Workspace
from docbeam.schemas.attributes import normalize_key
from docbeam.schemas.errors import UsageError
from docbeam.schemas.text import canonical_values

# Every row of the document in a store holds a copy.
_MOST_BYTES = 2**16


class UploadPending(UsageError):
    """A queued upload would undo the change."""


def validated(metadata: object) -> dict[str, Any]:
    """Return the metadata as it is stored: a JSON object of canonical text."""
    try:
        encoded = msgspec.json.encode(metadata)
        if len(encoded) > _MOST_BYTES:
            raise UsageError(f"A document's metadata takes at most {_MOST_BYTES // 1024} KB.")
        return dict(canonical_values(msgspec.json.decode(encoded, type=dict[str, Any])))
    except (TypeError, ValueError, RecursionError, msgspec.MsgspecError):
        raise UsageError('Metadata must be a JSON object, such as {"team": "legal"}.') from None


def change(
    workspace: Workspace, document_id: str, metadata: Mapping[str, Any], *, merge: bool
) -> dict[str, Any]:
    """Replace the metadata, or with `merge` only the given keys, of which None removes one. Return it."""
    stored = _save(workspace.catalog, document_id, validated(dict(metadata)), merge)
    artifacts.set_extra(workspace, document_id, stored)
    try_to_update_rows(workspace, workspace.serving(), [document_id])
    return stored


@writes
def _save(db: Connection, document_id: str, metadata: dict[str, Any], merge: bool) -> dict[str, Any]:
    if any(job.state in uploads.OPEN and job.ref.sets_extra for job in uploads.of_document(db, document_id)):
        raise UploadPending(
            "An upload with other metadata waits for this document. Try again when it has ended."
        )
    if (source := sources.load(db, [document_id], lock=True).get(document_id)) is None:
        raise UsageError("A run of an earlier release holds this document. End it with `docbeam finish`.")
    if merge:
        # Filters would see a key in another letter case as the same.
        given = set(map(normalize_key, metadata))
        kept = {key: value for key, value in source.extra.items() if normalize_key(key) not in given}
        metadata = validated(kept | {key: value for key, value in metadata.items() if value is not None})
    sources.set_metadata(db, {document_id: metadata})
    return metadata
