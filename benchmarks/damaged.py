"""Parses and chunks thousands of damaged files, which it makes from a seed.

    python -m benchmarks.damaged [--copies N] [--seed N] [--only KIND] [--keep DIR] [--parser pdfplumber]

Each must end in chunks that match the text, or in an error with a fitting code. Prints a line for each
kind of damage, and exits with 1 if any copy ended otherwise. `--keep` saves those copies.
"""

import argparse
import copy
import re
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from random import Random

import msgspec
from lxml import etree

from docbeam.schemas.document import Chunk, ParsedDocument
from docbeam.schemas.errors import DocumentError
from docbeam.schemas.settings import ChunkSettings, Limits, ParseSettings, Settings
from docbeam.transforms.chunk import chunk_document
from docbeam.transforms.parse import parse_document
from docbeam.transforms.parse.paper_folder import write_paper_folder
from tests.parse.docx_builder import zipped
from tests.parse.hwp_builder import Hwp, Hwpx
from tests.parse.rich_files import MARKDOWN, TEXT, rich_docx_members, rich_pdf
from tests.parse.rich_office_files import HTML, rich_hangul_parts, rich_pptx_members, rich_xlsx_members

Damage = Callable[[Random], bytes]

READ = "read"
FITTING_CODES = {
    # A damaged number may claim two billion pages, or as many characters in a font.
    "pdf": {"PARSE_FAILED", "EMPTY_DOCUMENT", "OCR_REQUIRED", "LIMIT_EXCEEDED"},
    **{suffix: {"PARSE_FAILED", "EMPTY_DOCUMENT"} for suffix in ("docx", "hwpx", "pptx", "xlsx")},
    # One flipped bit of the header claims a password.
    "hwp": {"PARSE_FAILED", "EMPTY_DOCUMENT", "ENCRYPTED_DOCUMENT"},
    "html": {"TEXT_DECODE_FAILED", "EMPTY_DOCUMENT"},
    "md": {"TEXT_DECODE_FAILED", "EMPTY_DOCUMENT"},
    "txt": {"TEXT_DECODE_FAILED", "EMPTY_DOCUMENT"},
}
ODD_NUMBERS = [
    "0",
    "-1",
    "1",
    "3",
    "0.00001",
    "-700",
    "32768",
    "2147483647",
    "-2147483648",
    "9" * 38,
    "9" * 5000,
]
BODY_PART = re.compile(r"/(?:document|section0|slide\d|sheet0)\.xml$")
ODD_WORDS = [b"\0\0", b"\xff\xff", b"\xff\xff\xff\x7f", b"\0\xd8", b"\x0b\0", b"\xd0\xfd", b"\x85\0"]
ODD_TEXTS = ["", " ", "\t", "-", "•", ".", "(", "1.", "²", "①", "\u0301", "\xad", "\x85", "\u2028", "\ufdd0"]
ODD_TEXTS += [
    "Abstract",
    "Keywords:",
    "Table 1",
    "제1조(목적)",
    "%9",
    "../..",
    "//",
    "nan",
    "D800",
    "|",
    "# ",
    "\r",
]


def broken_bytes(data: bytes, dice: Random) -> bytes:
    """Cut off, or with bytes flipped, or with a span dropped, zeroed or repeated."""
    start = dice.randrange(len(data) or 1)
    end = start + int(2 ** dice.uniform(0, 10))
    way = dice.choice(["cut", "flip", "drop", "zero", "repeat"])
    if way == "cut":
        return data[:start]
    if way == "flip":
        flipped = bytearray(data)
        for place in dice.sample(range(len(data)), min(len(data), dice.choice([1, 3, 20]))):
            flipped[place] ^= 1 << dice.randrange(8)
        return bytes(flipped)
    span = data[start:end]
    middle = {"drop": b"", "zero": bytes(len(span)), "repeat": span * dice.choice([2, 3, 30])}[way]
    return data[:start] + middle + data[end:]


def some_replaced(pattern: bytes, data: bytes, choices: list[bytes], dice: Random) -> bytes:
    share = dice.choice([0.005, 0.02, 0.1, 0.6])
    return re.sub(pattern, lambda found: dice.choice(choices) if dice.random() < share else found[0], data)


def odd_numbers(data: bytes, dice: Random) -> bytes:
    numbers = [number.encode() for number in dice.sample(ODD_NUMBERS, 2)]
    return some_replaced(rb"(?<=[\s\[])-?[\d.]+(?=\s)(?! 0 obj| obj)", data, numbers, dice)


def odd_text(text: str, dice: Random) -> bytes:
    """Still UTF-8, so that it gets past the decoder."""
    mixed = broken_bytes(text.encode(), dice).decode(errors="ignore").encode()
    return some_replaced(rb"[ -~]{1,4}|\n", mixed, [odd.encode() for odd in ODD_TEXTS], dice)


def edited_pages(pdf: bytes, edit: Callable[[bytes, Random], bytes], dice: Random) -> bytes:
    def edited(found: re.Match[bytes]) -> bytes:
        content = edit(found[2], dice) if b" Tj" in found[2] else found[2]
        return b"/Length %d%sstream\n%sendstream" % (len(content), found[1], content)

    return reindexed(re.sub(rb"(?s)/Length \d+(.*?)stream\n(.*?)endstream", edited, pdf))


def reindexed(pdf: bytes) -> bytes:
    """With a cross-reference table that is right again."""
    body, _, rest = pdf.rpartition(b"\nxref\n")
    entries = [b"%010d 00000 n \n" % found.start() for found in re.finditer(rb"(?m)^\d+ 0 obj", body)]
    table = b"\nxref\n0 %d\n0000000000 65535 f \n%s" % (len(entries) + 1, b"".join(entries))
    trailer = rest[rest.index(b"trailer") : rest.index(b"startxref")]
    return body + table + trailer + b"startxref\n%d\n%%%%EOF\n" % (len(body) + 1)


def odd_strings(content: bytes, dice: Random) -> bytes:
    strings = [b"(%s)" % odd.encode("cp1252", "ignore") for odd in ODD_TEXTS if odd != "("]
    strings += [b"<%s>" % odd.encode("utf-16-be").hex().encode() for odd in ODD_TEXTS]
    return some_replaced(rb"\(.*?\)(?= Tj)", content, strings, dice)


def moved_text(content: bytes, dice: Random) -> bytes:
    """Turned, mirrored, squashed or heaped on other text, but still on the page."""
    turns = [
        b"1 0 0 1",
        b"0 1 -1 0",
        b"-1 0 0 1",
        b"1 0 0 -1",
        b"0 0 0 1",
        b"1 1 1 1",
        b"9 0 0 9",
        b".01 0 0 1",
    ]
    places = [
        b"%s %d %d Tm"
        % (dice.choice([turns[0], dice.choice(turns)]), dice.randrange(612), dice.randrange(792))
        for _ in range(dice.choice([1, 5, 100]))
    ]
    return some_replaced(rb"1 0 0 1 \S+ \S+ Tm", content, places, dice)


def edited_part(members: dict[str, bytes], edit: Callable[[bytes, Random], bytes], dice: Random) -> bytes:
    names = [name for name in members if name.endswith((".xml", ".rels", ".hpf")) or edit is broken_bytes]
    name = dice.choice(dice.choice([[name for name in names if BODY_PART.search(name)], names]))
    return zipped(members | {name: edit(members[name], dice)})


def archive_damages(suffix: str, parts: dict[str, str | bytes]) -> dict[str, Damage]:
    members = {name: part.encode() if isinstance(part, str) else part for name, part in parts.items()}
    return {
        f"bytes.{suffix}": lambda dice: broken_bytes(zipped(members), dice),
        f"parts-missing.{suffix}": lambda dice: zipped(
            dict(dice.sample([*members.items()], len(members) - 3))
        ),
        f"part-bytes.{suffix}": lambda dice: edited_part(members, broken_bytes, dice),
        f"part-tree.{suffix}": lambda dice: edited_part(members, odd_tree, dice),
    }


def odd_records(stream: bytes, dice: Random) -> bytes:
    """Still whole HWP records, with some lost, repeated, moved, retagged or given odd values."""
    records, at = [], 0
    while at < len(stream):
        header = int.from_bytes(stream[at : at + 4], "little")
        records.append(
            [header & 0x3FF, header >> 10 & 0x3FF, stream[at + 4 : (at := at + 4 + (header >> 20))]]
        )
    for _ in range(dice.choice([1, 5, 40])):
        record, other, way = dice.choice(records), dice.choice(records), dice.randrange(6)
        if way == 0 and len(records) > 1:
            records.remove(record)
        elif way == 1:
            records.insert(dice.randrange(len(records)), [*record])
        elif way in (2, 3):
            record[way - 2] = other[way - 2]
        elif way == 4:
            record[2] = broken_bytes(record[2], dice)[:0xFFE]
        else:
            at, odd = dice.randrange(len(record[2]) or 1) // 2 * 2, dice.choice(ODD_WORDS)
            record[2] = record[2][:at] + odd + record[2][at + len(odd) :]
    return b"".join(
        (tag | level << 10 | len(data) << 20).to_bytes(4, "little") + data for tag, level, data in records
    )


def hwp_damages() -> dict[str, Damage]:
    hwp = Hwp()
    parts = rich_hangul_parts(hwp)
    read_only = hwp.packed(parts | {"FileHeader": hwp.parts(flags=5)["FileHeader"]})

    def edited(edit: Callable[[bytes, Random], bytes], names: list[str], dice: Random) -> bytes:
        name = dice.choice(["BodyText/Section0", dice.choice(names)])
        return hwp.packed(parts | {name: edit(parts[name], dice)})

    return {
        "bytes.hwp": lambda dice: broken_bytes(dice.choice([hwp.packed(parts), read_only]), dice),
        "stream-bytes.hwp": lambda dice: edited(broken_bytes, [*parts], dice),
        "records.hwp": lambda dice: edited(odd_records, ["DocInfo"], dice),
    }


def odd_tree(xml: bytes, dice: Random) -> bytes:
    """Still well-formed, with elements lost, repeated, moved or renamed, and odd values."""
    root = etree.fromstring(xml)
    for _ in range(dice.choice([1, 5, 40])):
        if not (elements := list(root.iterdescendants())):
            break
        element, other = dice.choice(elements), dice.choice(elements)
        way, odd = dice.randrange(5), dice.choice(dice.choice([ODD_NUMBERS, ODD_TEXTS]))
        if way == 0:
            element.getparent().remove(element)
        elif way == 1:
            dice.choice([other, element.getparent()]).append(copy.deepcopy(element))
        elif way == 2:
            element.tag = other.tag
        elif way == 3 and (valued := [each for each in elements if each.attrib]):
            element = dice.choice(valued)
            element.set(dice.choice(element.keys()), odd)
        elif written := [each for each in elements if each.text]:
            dice.choice(written).text = odd
    return etree.tostring(root)


def damages(scratch: Path) -> dict[str, Damage]:
    """By the name that the damaged file gets."""
    pdf = rich_pdf(scratch / "whole.pdf")
    return {
        "bytes.pdf": lambda dice: broken_bytes(pdf, dice),
        "object-numbers.pdf": lambda dice: reindexed(
            odd_numbers(pdf[: (end := pdf.rindex(b"\nxref"))], dice) + pdf[end:]
        ),
        "page-bytes.pdf": lambda dice: edited_pages(pdf, broken_bytes, dice),
        "page-numbers.pdf": lambda dice: edited_pages(pdf, odd_numbers, dice),
        "page-strings.pdf": lambda dice: edited_pages(pdf, odd_strings, dice),
        "page-places.pdf": lambda dice: edited_pages(pdf, moved_text, dice),
        **archive_damages("docx", rich_docx_members()),
        **hwp_damages(),
        **archive_damages("hwpx", rich_hangul_parts(Hwpx())),
        **archive_damages("pptx", rich_pptx_members()),
        **archive_damages("xlsx", rich_xlsx_members()),
        "bytes.html": lambda dice: broken_bytes(HTML.encode(), dice),
        "characters.html": lambda dice: odd_text(HTML, dice),
        "numbers.html": lambda dice: some_replaced(
            rb'(?<=")\d+', HTML.encode(), [each.encode() for each in ODD_NUMBERS], dice
        ),
        "bytes.md": lambda dice: broken_bytes(MARKDOWN.encode(), dice),
        "characters.md": lambda dice: odd_text(MARKDOWN, dice),
        "bytes.txt": lambda dice: broken_bytes(TEXT.encode(), dice),
        "characters.txt": lambda dice: odd_text(TEXT, dice),
    }


def outcome(path: Path, settings: Settings) -> str:
    """`READ`, an error code, or what went wrong."""
    folder = path.parent / "paper"
    try:
        document = parse_document(path, settings, assets_dir=folder)
    except DocumentError as error:
        return "crashed" if "crashed" in error.message else error.code
    try:
        write_paper_folder(document, folder)
        msgspec.json.decode(msgspec.json.encode(document), type=ParsedDocument)
        return checked(document, chunk_document(document, settings.chunk))
    except Exception as error:
        return f"unforeseen {type(error).__name__} after parsing"


def checked(document: ParsedDocument, chunks: list[Chunk]) -> str:
    text, covered = document.text, 0
    if any(text[segment.start : segment.end] != segment.text for segment in document.segments):
        return "wrong segment offsets"
    for chunk in sorted(chunks, key=lambda chunk: chunk.start):
        segment = document.segments[chunk.segment_index]
        is_inside = segment.start <= chunk.start < chunk.end <= segment.end
        if (
            not is_inside
            or text[chunk.start : chunk.end] != chunk.text
            or not "".join(chunk.context.split()).startswith("".join(text[covered : chunk.start].split()))
        ):
            return "wrong chunk offsets"
        covered = chunk.end
    return "text in no chunk" if text[covered:].strip() else READ


def is_fitting(name: str, result: str) -> bool:
    return result == READ or result in FITTING_CODES[name.rpartition(".")[2]]


def trials(path: Path, damage: Damage, seeds: range, parse: ParseSettings) -> Iterator[tuple[int, str]]:
    """While a result is being looked at, its damaged copy is at `path`."""
    for seed in seeds:
        dice = Random(f"{path.name} {seed}")
        path.write_bytes(damage(dice))
        chunk = ChunkSettings(dice.choice(["section", "fixed"]), dice.choice([40, 1000]), 10)
        yield seed, outcome(path, Settings(parse=parse, chunk=chunk, limits=Limits(parse_seconds=5)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--copies", type=int, default=500, help="for each kind of damage")
    parser.add_argument("--seed", type=int, default=0, help="of the first copy")
    parser.add_argument("--only", default="", metavar="KIND", help="those with this in their name")
    parser.add_argument("--keep", type=Path, metavar="DIR")
    parser.add_argument("--parser", choices=["pdfium", "pdfplumber"], default="pdfium")
    arguments = parser.parse_args()
    seeds, faults = range(arguments.seed, arguments.seed + arguments.copies), 0
    with tempfile.TemporaryDirectory() as scratch:
        for name, damage in damages(Path(scratch)).items():
            if arguments.only not in name:
                continue
            path, counts = Path(scratch, name), Counter[str]()
            for seed, result in trials(path, damage, seeds, ParseSettings(pdf_parser=arguments.parser)):
                counts[result] += 1
                faults += not is_fitting(name, result)
                if arguments.keep and not is_fitting(name, result):
                    arguments.keep.mkdir(parents=True, exist_ok=True)
                    (arguments.keep / f"{seed}-{name}").write_bytes(path.read_bytes())
            print(
                f"{name:20}",
                ", ".join(f"{count} {result}" for result, count in counts.most_common()),
                flush=True,
            )
    sys.exit(f"{faults} copies ended badly." if faults else 0)


if __name__ == "__main__":
    main()
