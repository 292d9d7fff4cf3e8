"""Plain text, in which blank lines separate paragraphs."""

import re
from pathlib import Path

from docbeam.schemas.settings import Limits, ParseSettings
from docbeam.transforms.parse.draft import Draft, DraftBlock, DraftSegment
from docbeam.transforms.parse.formats.base import Format
from docbeam.transforms.parse.text import cut_into_blocks, decode

TEXT = Format(
    name="txt",
    suffixes=(".txt",),
    media_type="text/plain",
    reader=f"{__name__}:read_text",
    version=2,
    settings=("pictures", "encoding"),
    is_plain=True,
    also_sent_as=("text/markdown", "text/x-markdown"),
)

_BLANK_LINES = re.compile(r"\n(?:[^\S\n]*+\n)++")


def read_text(path: Path, settings: ParseSettings, limits: Limits, assets_dir: Path | None) -> Draft:
    text = decode(path, settings.encoding, limits)
    starts = ((gap.end(), DraftBlock("paragraph", "")) for gap in _BLANK_LINES.finditer(text))
    return Draft(TEXT.media_type, [DraftSegment(cut_into_blocks(text, starts))])
