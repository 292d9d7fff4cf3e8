"""The tagged records that the streams of an HWP 5 file are made of."""

import struct
from collections.abc import Container
from typing import Any, TypeAlias

from docbeam.schemas.errors import DocumentError, ErrorCode
from docbeam.transforms.parse.office.archive import FileType

HWP_FILE = FileType("HWP", "Hancom Office")

# Its tag, its bytes and the records under it. A plain tuple, since a file has hundreds of thousands.
Record: TypeAlias = tuple[int, bytes, list["Record"]]

_HEADER = struct.Struct("<I")
_FIRST_TAG = 16
_CIPHER_BLOCK = 16
_LONG = 0xFFF << 20  # in a header whose size follows it
_DEEPEST = 128  # also what bounds the recursion of the reader


def read_records(stream: bytes, tags: Container[int]) -> list[Record]:
    """The outermost records. One whose tag is not among `tags` is left out, with those under it."""
    roots: list[Record] = []
    open_lists = [roots]  # by level, where a record of that level goes
    left_out = _DEEPEST  # the level of the record that is being skipped
    at, end, header_at = 0, len(stream), _HEADER.unpack_from
    last = end - _HEADER.size
    try:
        while at <= last:
            (header,) = header_at(stream, at)
            tag, level, start = header & 0x3FF, header >> 10 & 0x3FF, at + 4
            if header < _LONG:
                at = start + (header >> 20)
            else:
                start += 4
                at = start + header_at(stream, at + 4)[0]
            if tag in tags and level <= left_out:
                children: list[Record] = []
                open_lists[level + 1 :] = (children,)
                open_lists[-2].append((tag, stream[start:at], children))
                left_out = _DEEPEST
            elif tag < _FIRST_TAG and (header or end - at >= _CIPHER_BLOCK):  # the last may be padded
                raise HWP_FILE.damaged()
            elif level <= left_out:
                left_out = level
            elif level > _DEEPEST:
                raise _too_deep() if len(open_lists) > _DEEPEST else HWP_FILE.damaged()
    except struct.error:
        raise HWP_FILE.damaged() from None
    if at > end:
        raise HWP_FILE.damaged()
    return roots


def _too_deep() -> DocumentError:
    return DocumentError(
        ErrorCode.LIMIT_EXCEEDED, f"The file nests more than {_DEEPEST} levels deep. Save it as PDF."
    )


def fields(layout: str, data: bytes, offset: int = 0) -> tuple[Any, ...]:
    """As `struct.unpack_from`, with zeros for what is missing: older versions write shorter records."""
    try:
        return struct.unpack_from(layout, data, offset)
    except struct.error:
        size = struct.calcsize(layout)
        return struct.unpack(layout, data[offset : offset + size].ljust(size, b"\0"))


def string_at(data: bytes, offset: int) -> tuple[str, int]:
    """The string that is stored here after its length, and the offset of its end."""
    end = offset + 2 + 2 * fields("<H", data, offset)[0]
    return data[offset + 2 : end].decode("utf-16-le", "replace"), end
