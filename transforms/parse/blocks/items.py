"""A block on its way from a reader to a segment."""

from dataclasses import KW_ONLY, dataclass

from docbeam.schemas.document import AssetType
from docbeam.transforms.parse.blocks.pictures import Picture
from docbeam.transforms.parse.draft import DraftBlock


@dataclass
class BlockItem:
    """A block, with what is needed to make an asset of it and to find its caption."""

    block: DraftBlock
    _: KW_ONLY
    is_note: bool = False
    in_sequence: bool = False  # numbered by a SEQ field, as captions are in any language
    type: AssetType | None = None
    picture: Picture | None = None
    caption: DraftBlock | None = None  # where the file itself ties one to this figure or table
    page_no: int | None = None
