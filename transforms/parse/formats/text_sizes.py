"""Rough measures of how much text a file holds, from its directory alone.

A file's own size says little, since pictures swell it and compression shrinks it. These give about the size
of its text as a plain file. They open untrusted files, so they run in a child process, as readers do.
"""

import re
import zipfile
from pathlib import Path

_TEXT_PARTS = re.compile(
    r"word/(document|footnotes|endnotes)|ppt/(slides|notesSlides)/\w+\.xml"
    r"|xl/(worksheets/\w+\.xml|sharedStrings)|Contents/section",
    re.IGNORECASE,
)
_BEST_RATIO = 50  # parts that compress better than this repeat their text, and not only their markup
_PAGE_BYTES = 3000


def of_archive(path: Path) -> int:
    """Compressed, the XML of a text is about as large as the text itself."""
    with zipfile.ZipFile(path) as archive:
        parts = [part for part in archive.infolist() if _TEXT_PARTS.match(part.filename)]
    return sum(max(part.compress_size, part.file_size // _BEST_RATIO) for part in parts)


def of_hangul(path: Path) -> int:
    import olefile

    if not olefile.isOleFile(str(path)):
        return of_archive(path)
    with olefile.OleFileIO(str(path)) as file:
        return sum(file.get_size(name) for name in file.listdir() if name[0] in ("BodyText", "ViewText"))


def of_pdf(path: Path) -> int:
    import pypdfium2

    with pypdfium2.PdfDocument(path) as document:
        return len(document) * _PAGE_BYTES
