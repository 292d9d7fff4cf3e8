"""The parts of a DOCX, PPTX or XLSX file, and the relationships between them.

python-docx's own loader reads every part at once, stops at the first broken relationship, and
does not know Strict OOXML. Its XML classes and part names are used from here on.
"""

import zipfile
from contextlib import suppress

from docx.opc.coreprops import CoreProperties
from docx.opc.packuri import PackURI
from docx.oxml.coreprops import CT_CoreProperties

from docbeam.schemas.errors import DocumentError
from docbeam.schemas.settings import Limits
from docbeam.transforms.parse.office.archive import Archive, FileType, part_name
from docbeam.transforms.parse.office.markup import Element

# What python-docx's template leaves in every file that is made from it.
_TEMPLATE_AUTHOR = "python-docx"
_TEMPLATE_CREATED = "2013-12-23T23:15:00"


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

    def part_of_type(self, source: str, kind: str, usually: str) -> str | None:
        related = (part for type_, part in self._related(source).values() if type_ == kind)
        part = next(related, part_name(source, usually))
        return part if part in self.members else None

    def sibling(self, kind: str) -> Element | None:
        """The styles, the numbering or another part that serves the main one."""
        part = self.part_of_type(self.main, kind, usually=f"{kind}.xml")
        return self.xml(part) if part else None

    def properties(self) -> dict[str, str]:
        part = self.part_of_type("/", "core-properties", usually="docProps/core.xml")
        with suppress(DocumentError):
            if part and isinstance(element := self.xml(part), CT_CoreProperties):
                core = CoreProperties(element)
                found = {
                    key: getattr(core, key).strip() for key in ("title", "author", "subject", "keywords")
                }
                with suppress(TypeError, ValueError, OverflowError):
                    found["created"] = core.created.isoformat()[:19] if core.created else ""
                unset = ("", _TEMPLATE_AUTHOR, _TEMPLATE_CREATED)
                return {key: text for key, text in found.items() if text not in unset}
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
