"""A document's metadata."""

from docbeam.schemas.document import Metadata
from docbeam.transforms.parse.draft import Draft


def read_metadata(draft: Draft, name: str) -> Metadata:
    return Metadata()
