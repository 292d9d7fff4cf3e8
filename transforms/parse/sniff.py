"""Tells from a file's bytes what it really is, and what to do about it."""

import codecs
import mmap
import re
import zipfile
from pathlib import Path
from typing import BinaryIO, NamedTuple

from docbeam.schemas.errors import DocumentError, ErrorCode


class Kind(NamedTuple):
    name: str
    advice: str = ""
    is_drm: bool = False

    def refusal(self) -> DocumentError:
        """The error for a kind of file that is locked."""
        return DocumentError(ErrorCode.ENCRYPTED_DOCUMENT, f"This is {self.name}. {self.advice}")


def drm(product: str) -> Kind:
    return Kind(
        f"a file locked by {product}", "Have it released through that system, and use the copy.", True
    )


_TO_EITHER = "Save it as DOCX or PDF."
_TO_HWPX = "Open it in Hancom Office, and save it as HWPX or HWP."

PDF = Kind("a PDF", "Rename it to end in .pdf.")
DOCX = Kind("a DOCX file", "Rename it to end in .docx.")
HWP = Kind("an HWP file", "Rename it to end in .hwp.")
HWPX = Kind("an HWPX file", "Rename it to end in .hwpx.")
PPTX = Kind("a PowerPoint presentation", "Rename it to end in .pptx.")
XLSX = Kind("an Excel workbook", "Rename it to end in .xlsx.")
HTML = Kind(
    "an HTML page", "If it stands in for a download, fetch the file again; else rename it to end in .html."
)
TEXT = Kind("a text file")  # has no signature, so it stands for anything that is not recognised
BLANK = Kind("an empty file")
ENCRYPTED_OFFICE = Kind("a password-protected Office file", "Save a copy without the password.")
BROKEN_ZIP = Kind("a damaged ZIP archive", "Fetch it again, and unpack it.")
BROKEN_COMPOUND = Kind("an old or damaged Office file", _TO_EITHER)
_DOC = Kind("an old Word (.doc) file", _TO_EITHER)
_XLS = Kind("an Excel workbook in a binary format (.xls or .xlsb)", "Save it as XLSX.")
_PPT = Kind("an old PowerPoint (.ppt) presentation", "Save it as PPTX.")
_HWP3 = Kind("an HWP 3 file, from Hangul 97 or earlier", _TO_HWPX)
_HWPML = Kind("an HWPML file", _TO_HWPX)
_WEB_ARCHIVE = Kind("a web archive (MHTML)", "Save the page as HTML.")
_RTF = Kind("an RTF file", _TO_EITHER)
_OPEN_DOCUMENT = Kind("an OpenDocument file", _TO_EITHER)
_ARCHIVE = Kind("an archive", "Unpack it first.")
_PICTURE = Kind("a picture", "Convert it to a PDF with a text layer.")

REFUSED_SUFFIXES = {
    suffix: kind
    for kind, suffixes in {
        _DOC: ".doc",
        _XLS: ".xls .xlsb",
        _PPT: ".ppt",
        _HWPML: ".hml",
        _WEB_ARCHIVE: ".mht .mhtml",
        _RTF: ".rtf",
        _OPEN_DOCUMENT: ".odt .ods .odp",
        _ARCHIVE: ".zip .gz .tar .7z",
        _PICTURE: ".png .jpg .jpeg .gif .tif .tiff",
    }.items()
    for suffix in suffixes.split()
}

_HEAD_BYTES = 2048
_SIGNATURES = [
    (rb"\s*%PDF-", PDF),
    (rb"(?is)\s*(?:<\?xml[^>]*>\s*)?(?:<!--(?>.*?-->)\s*)*<(?:!doctype\s+html|html|head)[\s>]", HTML),
    (rb"HWP Document File V", _HWP3),
    (rb"\s*(?:<\?xml[^>]*>\s*)?(?:<!DOCTYPE HWPML|<HWPML[\s>])", _HWPML),
    (rb"(?s).{0,8}DRMONE .*[\0\x80-\xff]", drm("Fasoo DRM")),
    (rb"SCDSA00\d", drm("SoftCamp DRM")),
    (rb"<## NASCA DRM FILE", drm("NASCA DRM")),
    (rb"<DOCUMENT SAFER", drm("MarkAny DRM")),
    (rb"\{\\rtf", _RTF),
    (rb"\x1f\x8b\x08|7z\xbc\xaf", _ARCHIVE),
    (rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*", _PICTURE),
    # Viewers allow junk before the header. The object tells such a file from a note about PDF.
    (rb"(?s).{1,1024}%PDF-\d\.\d\s+(?:%[^\r\n]*[\x80-\xff]|\d+ 0 obj\s*<<.*[\0\x80-\xff])", PDF),
]
_COMPOUND_FILE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
_STREAMS = {
    "HwpSummaryInformation": HWP,
    "DRMEncryptedTransform": drm("Microsoft's rights management"),
    "EncryptedPackage": ENCRYPTED_OFFICE,
    "WordDocument": _DOC,
    "PowerPoint Document": _PPT,
    "Workbook": _XLS,
    "FileHeader": HWP,
}
_MEMBERS = {
    "xl/workbook.bin": _XLS,
    "xl/": XLSX,
    "ppt/": PPTX,
    "contents/header.xml": HWPX,
    "contents/content.hpf": HWPX,
    "contents/section": HWPX,
    "bindata/": HWPX,
    "content.xml": _OPEN_DOCUMENT,
    "word/": DOCX,
    "_rels/.rels": DOCX,  # the main part may have any name
}


def kind_of(path: Path) -> Kind:
    try:
        with path.open("rb") as file:
            return _kind_of(file)
    except OSError:
        raise DocumentError(
            ErrorCode.SOURCE_UNREADABLE, "The file cannot be read. Check its permissions, and run again."
        ) from None


def _kind_of(file: BinaryIO) -> Kind:
    head = file.read(_HEAD_BYTES).removeprefix(codecs.BOM_UTF8)
    if not head.strip() and not any(piece.strip() for piece in iter(lambda: file.read(2**16), b"")):
        return BLANK
    if head.startswith(_COMPOUND_FILE):
        with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
            found = (kind for name, kind in _STREAMS.items() if data.find(name.encode("utf-16-le")) >= 0)
            return next(found, BROKEN_COMPOUND)
    if head.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        return _kind_of_zip(file)
    return next((kind for pattern, kind in _SIGNATURES if re.match(pattern, head)), TEXT)


def _kind_of_zip(file: BinaryIO) -> Kind:
    try:
        with zipfile.ZipFile(file) as archive:
            members = archive.infolist()
    except (zipfile.BadZipFile, NotImplementedError, OSError, ValueError):
        return BROKEN_ZIP
    # In a file that is cut off, the directory found may be that of an archive embedded in it.
    # And an entry whose length is damaged swallows the entries after it, which would just seem absent.
    if all(member.header_offset for member in members) or any(map(_holds_another_entry, members)):
        return BROKEN_ZIP
    names = [member.filename.lower().replace("\\", "/") for member in members]
    found = (kind for prefix, kind in _MEMBERS.items() if any(name.startswith(prefix) for name in names))
    return next(found, _ARCHIVE)


def _holds_another_entry(member: zipfile.ZipInfo) -> bool:
    return b"PK\x01\x02" in member.orig_filename.encode() + member.extra + member.comment
