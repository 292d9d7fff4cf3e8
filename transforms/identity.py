"""A document's id."""

import hashlib
import re

from docbeam.schemas.errors import UsageError
from docbeam.schemas.text import canonical, file_name

_MAX_ID_BYTES = 200


def document_id(source: str, root: str | None) -> str:
    """A readable slug and a hash of the source, which under the root counts from there."""
    place = canonical(source).removeprefix(f"{canonical(root)}/") if root else canonical(source)
    stem = file_name(source).rsplit(".", 1)[0]
    slug = re.sub(r"[\W_]+", "-", stem.lower())[:40].strip("-") or "document"
    return f"{slug}-{hashlib.sha256(place.encode()).hexdigest()[:16]}"


def given_id(text: str) -> str:
    """An id from a manifest or an upload. It must fit a folder name, even with every byte escaped."""
    text = canonical(text).strip()
    escapes = len(re.findall(r"[^\w -]|^_", text))
    if (
        not text
        or re.search(r"[\x00-\x1f\x7f-\x9f]", text)
        or len(text.encode()) + 2 * escapes > _MAX_ID_BYTES
    ):
        raise UsageError(f"A document id must be 1 to {_MAX_ID_BYTES} bytes, with no control character.")
    return text
