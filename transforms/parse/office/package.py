"""The parts of a DOCX, PPTX or XLSX file, and the relationships between them.

python-docx's own loader reads every part at once, stops at the first broken relationship, and
does not know Strict OOXML. Its XML classes and part names are used from here on.
"""

import re
import zipfile
from contextlib import suppress

from docx.opc.packuri import PackURI

from docbeam.schemas.errors import DocumentError
from docbeam.schemas.settings import Limits
from docbeam.transforms.parse.office.archive import Archive, FileType, part_name
from docbeam.transforms.parse.office.markup import Element

_PROPERTIES = {
    "title": "title",
    "creator": "author",
    "subject": "subject",
    "keywords": "keywords",
    "created": "created",
}
# What templates leave in every file that is made from them.
_UNSET = re.compile(
    r"|python-docx|2013-12-23T23:15:00Z?|Steve Canny|openpyxl|Apache POI|PowerPoint 프레젠테이션|슬라이드 \d+"
)


class Package(Archive):
    def __init__(self, archive: zipfile.ZipFile, limits: Limits, file_type: FileType) -> None:
        super().__init__(archive, limits, file_type)
        self._relationships: dict[str, dict[str, tuple[str, str]]] = {}
        main = self.part_of_type("/", "officeDocument", usually=file_type.main_part)
        if main is None:
            raise file_type.damaged()
        self.main = main

    def target(self, source: str, relationship_id: str | None) -> str | None:
        """The part that a relationship leads to, unless it is broken or leads out of the file."""
        found = self._related(source).get(relationship_id or "")
        return found[1] if found else None

    def related(self, source: str, kind: str) -> str | None:
        """The first part that has a relationship of this type from the source."""
        return next((part for type_, part in self._related(source).values() if type_ == kind), None)

    def part_of_type(self, source: str, kind: str, usually: str) -> str | None:
        part = self.related(source, kind) or part_name(source, usually)
        return part if part in self.members else None

    def sibling(self, kind: str) -> Element | None:
        """The styles, the numbering or another part that serves the main one."""
        part = self.part_of_type(self.main, kind, usually=f"{kind}.xml")
        return self.xml(part) if part else None

    def properties(self) -> dict[str, str]:
        part = self.part_of_type("/", "core-properties", usually="docProps/core.xml")
        with suppress(DocumentError):
            if part:
                root = self.xml(part)
                found = {key: (root.findtext("{*}" + tag) or "").strip() for tag, key in _PROPERTIES.items()}
                return {key: text for key, text in found.items() if not _UNSET.fullmatch(text)}
        return {}

    def _related(self, source: str) -> dict[str, tuple[str, str]]:
        if source not in self._relationships:
            listing = PackURI(source).rels_uri
            found = self._relationships[source] = {}
            for entry in self.xml(listing) if listing in self.members else ():
                part = part_name(source, entry.get("Target") or "")
                if part in self.members and entry.get("TargetMode") != "External":
                    found[entry.get("Id") or ""] = ((entry.get("Type") or "").rpartition("/")[2], part)
        return self._relationships[source]
