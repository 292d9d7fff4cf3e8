"""Where uploaded files lie. That is inside the output folder, so they move with it."""

import re

from msgspec.structs import replace

from docbeam.backends.files import files_at
from docbeam.schemas.jobs import DocumentRef

UPLOADS = "uploads"

_UPLOADED = re.compile(rf"/{UPLOADS}/([0-9a-f]{{32}})/[^/]+$")


def upload_id(source: str) -> str | None:
    found = _UPLOADED.search(source)
    return found[1] if found else None


def relocated(ref: DocumentRef, output: str) -> DocumentRef:
    """Point an upload's reference at this output's copy of the file."""
    found = _UPLOADED.search(ref.source)
    if found and output and (here := f"{output}{found[0]}") != ref.source and files_at(here).stat(here):
        return replace(ref, source=here)
    return ref
