"""Hangul documents. One reader takes both formats, under either name."""

from msgspec.structs import replace

from docbeam.transforms.parse import sniff
from docbeam.transforms.parse.formats import text_sizes
from docbeam.transforms.parse.formats.base import ZIP_TYPES, Format

_HWP_TYPES = ("application/x-hwp", "application/haansofthwp", "application/vnd.hancom.hwp", "application/hwp")
_HWPX_TYPES = (
    "application/hwp+zip",
    "application/haansofthwpx",
    "application/vnd.hancom.hwpx",
    "application/x-hwpx",
)

HWP = Format(
    name="hwp",
    suffixes=(".hwp",),
    media_type=_HWP_TYPES[0],
    reader="docbeam.transforms.parse.hwp:read_hangul",
    version=1,
    kinds=(sniff.HWP, sniff.HWPX),
    aliases=_HWP_TYPES[1:],
    also_sent_as=(*_HWPX_TYPES, *ZIP_TYPES),
    is_office_zip=True,
    text_size=text_sizes.of_hangul,
)
HWPX = replace(
    HWP,
    name="hwpx",
    suffixes=(".hwpx",),
    media_type=_HWPX_TYPES[0],
    kinds=(sniff.HWPX, sniff.HWP),
    aliases=_HWPX_TYPES[1:],
    also_sent_as=(*_HWP_TYPES, *ZIP_TYPES),
)
