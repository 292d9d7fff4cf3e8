"""The streams of an HWP 5 file: unpacked, and deciphered if it is a 배포용 (read-only) document."""

import re
import struct
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta
from typing import BinaryIO

from olefile import OleFileIO

from docbeam.schemas.errors import DocumentError, ErrorCode
from docbeam.schemas.settings import MEGABYTE, Limits
from docbeam.transforms.parse import sniff
from docbeam.transforms.parse.hwp.records import HWP_FILE, fields
from docbeam.transforms.parse.office.archive import check_packing, unpacks_too_large

# olefile checks little, so a damaged table of sectors ends in one of these.
_OLE_FAULTS = (OSError, ValueError, IndexError, OverflowError, RecursionError, struct.error)
_SIGNATURE = b"HWP Document File"
_COMPRESSED, _PASSWORD, _READ_ONLY, _TRACKED = 1, 2, 4, 1 << 14
_DRM = 1 << 4 | 1 << 8 | 1 << 10  # Hancom's own, by certificate, or both
_KEY_RECORD = 260
_PIECE = 16 * MEGABYTE
_SUMMARY = "\x05hwpsummaryinformation"
_PROPERTIES = {2: "title", 3: "subject", 4: "author", 5: "keywords", 12: "created"}
_STRING, _TIME = 31, 64


class CompoundFile:
    """Streams go by their paths, in lower case."""

    def __init__(self, file: BinaryIO) -> None:
        # These decide how much olefile allocates before it has checked anything.
        file.seek(0)
        sector_shift, small_shift, _, fat_sectors = fields("<HH10sI", file.read(48), 30)
        if sector_shift not in (9, 12) or small_shift != 6 or fat_sectors << sector_shift > file.seek(0, 2):
            raise HWP_FILE.damaged()
        self._size = file.seek(0, 2)
        with _ole_errors():
            self._file = OleFileIO(file)
            self.names = {"/".join(path).lower(): path for path in self._file.listdir()}

    def raw(self, name: str) -> bytes:
        if name not in self.names:
            raise HWP_FILE.damaged()
        with _ole_errors():
            size = self._file.get_size(self.names[name])
            is_possible = max(size, getattr(self._file.root, "size", 0)) <= self._size
            data: bytes = self._file.openstream(self.names[name]).read() if is_possible else b""
        if len(data) != size:
            raise HWP_FILE.damaged()
        return data


class HwpFile(CompoundFile):
    def __init__(self, file: BinaryIO, limits: Limits) -> None:
        super().__init__(file)
        self._limits, self._left = limits, limits.unpacked_mb * MEGABYTE
        header = self.raw("fileheader")
        if not header.startswith(_SIGNATURE):
            raise HWP_FILE.damaged()
        self._flags: int = fields("<I", header, 36)[0]
        if self._flags & _DRM:
            raise sniff.drm("Hancom DRM").refusal()
        if self._flags & _PASSWORD:
            raise needs_password()
        self.compressed: dict[str, bool] = {}  # the streams that differ from the file's own setting

    def read(self, name: str) -> bytes:
        data = self.raw(name)
        if name.startswith("viewtext/") and self._flags & _READ_ONLY:
            data = _deciphered(data)
        return self._inflated(data) if self.compressed.get(name, self._flags & _COMPRESSED) else data

    def sections(self) -> list[str]:
        # With ViewText in use, BodyText is only a stand-in for older programs, and may be blank.
        is_tracked = self._flags & _TRACKED and "viewtext/section0" in self.names
        folder = "viewtext" if self._flags & _READ_ONLY or is_tracked else "bodytext"
        found = (re.fullmatch(rf"{folder}/section([0-9]+)", name) for name in self.names)
        return [match[0] for match in sorted(filter(None, found), key=lambda match: int(match[1]))]

    def properties(self) -> dict[str, str]:
        """From the summary stream. olefile's reader of it takes Hangul's strings for twice their length."""
        found = {}
        with suppress(DocumentError, OverflowError):
            data = self.raw(_SUMMARY)
            (start,) = fields("<I", data, 44)
            for index in range(min(fields("<I", data, start + 4)[0], 100)):
                key, offset = fields("<II", data, start + 8 + 8 * index)
                if key in _PROPERTIES and (value := _property(data, start + offset)):
                    found[_PROPERTIES[key]] = value
        return found

    def _inflated(self, data: bytes) -> bytes:
        """Only a first piece is kept until the whole size is known, so a bomb costs no memory."""
        inflater = zlib.decompressobj(-zlib.MAX_WBITS)
        try:
            first = piece = inflater.decompress(data, _PIECE)
            size = len(first)
            while piece and not inflater.eof and size <= self._left:
                size += len(piece := inflater.decompress(inflater.unconsumed_tail, _PIECE))
                check_packing(size, len(data))
        except zlib.error:
            raise HWP_FILE.damaged() from None
        if size > self._left:
            raise unpacks_too_large(self._limits)
        if not inflater.eof:
            raise HWP_FILE.damaged()
        self._left -= size
        return first if size == len(first) else zlib.decompress(data, -zlib.MAX_WBITS, size)


def needs_password() -> DocumentError:
    return DocumentError(
        ErrorCode.ENCRYPTED_DOCUMENT,
        "This is a password-protected Hangul file. Save a copy without the password.",
    )


@contextmanager
def _ole_errors() -> Iterator[None]:
    try:
        yield
    except _OLE_FAULTS:
        raise HWP_FILE.damaged() from None


def _property(data: bytes, offset: int) -> str:
    kind, length = fields("<II", data, offset)
    if kind == _STRING:
        return data[offset + 8 : offset + 8 + 2 * length].decode("utf-16-le", "replace").strip("\0 ")
    ticks = fields("<Q", data, offset + 4)[0] if kind == _TIME else 0
    return (datetime(1601, 1, 1) + timedelta(seconds=ticks // 10**7)).isoformat() if ticks else ""


def _deciphered(stream: bytes) -> bytes:
    """As Hancom publishes it: the stream's first record holds its AES key, masked by a seeded sequence."""
    from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

    if len(stream) < _KEY_RECORD:
        raise HWP_FILE.damaged()
    masked, body = stream[4:_KEY_RECORD], stream[_KEY_RECORD:]
    numbers, mask = _c_rand(fields("<I", masked)[0]), b""
    while len(mask) < len(masked):
        mask += bytes([next(numbers) & 0xFF]) * ((next(numbers) & 0xF) + 1)
    start = 4 + (masked[0] & 0xF)
    key = bytes(masked[at] ^ mask[at] for at in range(start, start + 16))
    return Cipher(algorithms.AES(key), modes.ECB()).decryptor().update(body)


def _c_rand(seed: int) -> Iterator[int]:
    """What `rand` gives in Microsoft's C library."""
    while True:
        seed = (seed * 214013 + 2531011) & 0xFFFFFFFF
        yield seed >> 16 & 0x7FFF
