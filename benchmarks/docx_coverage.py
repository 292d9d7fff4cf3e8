"""Checks that no body text of any DOCX file under a folder is lost, and that the rest get the right code.

    python -m benchmarks.docx_coverage CORPUS

The expected text comes from the standard library's XML parser, and shares no code with docbeam's reader.
"""

import argparse
import json
import re
import sys
import unicodedata
import zipfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

import docx

from docbeam.schemas.errors import DocumentError
from docbeam.schemas.settings import Settings
from docbeam.transforms.parse import parse_document

# Deleted text, and the second copy of a text box that is kept for old versions of Word.
UNSEEN = {"del", "moveFrom", "Fallback"}


def local_name(name: str) -> str:
    return name.rpartition("}")[2]


def seen(element: ElementTree.Element) -> Iterator[ElementTree.Element]:
    yield element
    for child in element:
        if local_name(child.tag) not in UNSEEN and child.find("{*}rPr/{*}vanish") is None:
            yield from seen(child)


def note_id(element: ElementTree.Element) -> str | None:
    return next((value for key, value in element.items() if local_name(key) == "id"), None)


def written_runs(path: Path) -> list[str]:
    """The runs of text in the body and in the notes that it cites."""
    with zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if re.fullmatch(r"[^/]+/[^/]+\.xml", name)]
        roots = {local_name(root.tag): root for root in map(ElementTree.fromstring, map(archive.read, names))}
    elements = list(seen(roots["document"]))
    for kind in ("footnote", "endnote"):
        cited = {note_id(element) for element in elements if local_name(element.tag) == f"{kind}Reference"}
        elements += [
            part for note in roots.get(f"{kind}s", []) if note_id(note) in cited for part in seen(note)
        ]
    return [run for element in elements if local_name(element.tag) == "t" and (run := squash(element.text))]


def squash(text: str | None) -> str:
    return re.sub(r"[\s\xad]", "", unicodedata.normalize("NFD", text or ""))


def lost(runs: list[str], text: str) -> int:
    """Characters in runs that are missing, or if that is more, characters that occur too seldom."""
    text = squash(text)
    missing = sum(len(run) for run in set(runs) if run not in text)
    return max(missing, (Counter("".join(runs)) - Counter(text)).total())


def plain_python_docx(path: Path) -> str:
    document = docx.Document(str(path))
    cells = (cell for table in document.tables for row in table.rows for cell in row.cells)
    return "".join(part.text for part in (*document.paragraphs, *cells))


def check(path: Path, figures: Counter[str]) -> str | None:
    """What is wrong, if anything."""
    runs = written_runs(path) if zipfile.is_zipfile(path) else None
    figures["characters"] += sum(map(len, runs or []))
    if runs:
        try:
            figures["python_docx_loses_text"] += lost(runs, plain_python_docx(path)) > 0
        except Exception:
            figures["python_docx_crashes"] += 1
    try:
        text = parse_document(path, Settings()).text
    except DocumentError as error:
        figures[error.code] += 1
        encrypted = "EncryptedPackage".encode("utf-16-le") in path.read_bytes()
        right = "ENCRYPTED_DOCUMENT" if encrypted else "PARSE_FAILED" if runs is None else "EMPTY_DOCUMENT"
        return None if error.code == right and not runs else f"wrongly {error.code}"
    figures["read"] += 1
    return f"{count} characters lost" if (count := lost(runs or [], text)) else None


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", type=Path)
    paths = sorted(parser.parse_args().corpus.rglob("*.docx"))
    if not paths:
        parser.error("that folder holds no DOCX file")
    figures = Counter(files=len(paths), faults=0)
    for path in paths:
        if fault := check(path, figures):
            figures["faults"] += 1
            print(f"{path.name}: {fault}", file=sys.stderr)
    print(json.dumps(figures))
    return 1 if figures["faults"] else 0


if __name__ == "__main__":
    sys.exit(main())
