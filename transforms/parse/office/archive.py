"""The members of a ZIP archive, read on demand and within the limits."""

import posixpath
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import IO, NamedTuple, cast
from urllib.parse import unquote

from lxml import etree

from docbeam.schemas.errors import DocumentError, ErrorCode
from docbeam.schemas.settings import MEGABYTE, Limits
from docbeam.transforms.parse.office.markup import Element

_STRICT = re.compile(rb"http://purl\.oclc\.org/ooxml/(\w+)/(\w+)(?=[\"'])")
_TRANSITIONAL = rb"http://schemas.openxmlformats.org/\1/2006/\2"
_ZIP_FAULTS = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, OSError, ValueError)
_SUSPECT_MB, _TIGHTEST_PACKING = 256, 100
_PIECE = 2**16
_PARSER = etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True, collect_ids=False)


def parse_xml(data: bytes) -> Element:
    return etree.fromstring(data, _PARSER)


class FileType(NamedTuple):
    """What differs between the formats that are stored as archives."""

    name: str
    program: str  # the one that can repair such a file
    main_part: str = ""  # its usual name, for a file whose relationships are lost
    parse_xml: Callable[[bytes], Element] = parse_xml

    def damaged(self) -> DocumentError:
        return DocumentError(
            ErrorCode.PARSE_FAILED,
            f"The {self.name} file is damaged or cut off. Fetch it again, or repair it in {self.program}.",
        )

    def xml(self, data: bytes) -> Element:
        """The root element. Strict OOXML gets the Transitional namespaces."""
        with self.xml_errors():
            root = self.parse_xml(_STRICT.sub(_TRANSITIONAL, data) if b"purl.oclc.org" in data else data)
        self.check_doctype(root)
        return root

    def check_doctype(self, element: Element) -> None:
        if element.getroottree().docinfo.doctype:  # type: ignore[attr-defined]
            raise self.damaged()  # the standards forbid it, and text in its entities would be lost

    @contextmanager
    def xml_errors(self) -> Iterator[None]:
        try:
            yield
        except etree.XMLSyntaxError as error:
            if error.code == etree.ErrorTypes.ERR_NO_MEMORY:  # type: ignore[attr-defined]
                raise MemoryError from None
            # libxml2's limit of 256 levels is also what bounds the recursion of the readers.
            if re.search("Excessive depth|too long|huge text", str(error)):
                raise DocumentError(
                    ErrorCode.LIMIT_EXCEEDED,
                    "The file nests more than 256 levels deep, or has a run of over 10 MB. Save it as PDF.",
                ) from None
            raise self.damaged() from None


def check_packing(size: int, packed_size: int) -> None:
    """Refuse a bomb that stays under `limits.unpacked_mb`. No real text packs nearly so well."""
    if size > _SUSPECT_MB * MEGABYTE and size > _TIGHTEST_PACKING * packed_size:
        raise DocumentError(
            ErrorCode.LIMIT_EXCEEDED,
            f"A part of the file unpacks to over {_SUSPECT_MB} MB and {_TIGHTEST_PACKING} times its size, "
            "as only a decompression bomb does. Check where it came from.",
        )


def unpacks_too_large(limits: Limits) -> DocumentError:
    return DocumentError(
        ErrorCode.LIMIT_EXCEEDED,
        f"The file unpacks to more than {limits.unpacked_mb} MB. Split it, or raise limits.unpacked_mb.",
    )


class Archive:
    """Members go by their part names: in lower case, with a leading slash."""

    def __init__(self, archive: zipfile.ZipFile, limits: Limits, file_type: FileType) -> None:
        self._archive, self.file_type = archive, file_type
        members = archive.infolist()
        if sum(member.file_size for member in members) > limits.unpacked_mb * MEGABYTE:
            raise unpacks_too_large(limits)
        if members and all(member.flag_bits & 1 for member in members if not member.is_dir()):
            raise DocumentError(
                ErrorCode.ENCRYPTED_DOCUMENT, "The file is a password-protected ZIP. Save a copy without one."
            )
        with self._zip_errors():
            # Opening compares the two copies of a name. A part whose name is damaged would just seem absent.
            for member in members:
                archive.open(member).close()
        self.members = {part_name("/", member.filename): member for member in members}

    def read(self, part: str) -> bytes:
        with self._open(part) as file:
            return file.read(
                self.members[part].file_size
            )  # with a size, a header that lies cannot unpack more

    def xml(self, part: str) -> Element:
        return self.file_type.xml(self.read(part))

    def stream(self, part: str, *tags: str) -> Iterator[Element]:
        """The elements with these tags, in a part too large to hold. Each is gone once the next is taken."""
        parser = etree.XMLPullParser(tag=tags, resolve_entities=False, remove_comments=True, remove_pis=True)
        with self._open(part) as file, self.file_type.xml_errors():
            while piece := file.read(_PIECE):
                parser.feed(piece)
                for _, element in cast(Iterator[tuple[str, Element]], parser.read_events()):
                    yield element
                    element.clear()
                    while element.getprevious() is not None and (parent := element.getparent()) is not None:
                        del parent[0]
            self.file_type.check_doctype(parser.close())

    @contextmanager
    def _open(self, part: str) -> Iterator[IO[bytes]]:
        member = self.members[part]
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise self.file_type.damaged()
        check_packing(member.file_size, member.compress_size)
        with self._zip_errors(), self._archive.open(member) as file:
            yield file

    @contextmanager
    def _zip_errors(self) -> Iterator[None]:
        try:
            yield
        except _ZIP_FAULTS:
            raise self.file_type.damaged() from None


def part_name(source: str, target: str) -> str:
    """Part names are compared without case, and some writers put backslashes in them."""
    target = unquote(target).replace("\\", "/").lower()
    return posixpath.normpath(posixpath.join(posixpath.dirname(source), target))
