"""Checks that input past a limit is refused, and that large input takes linear time and memory.

    python -m benchmarks.limits [--only GLOB...] [--shrink N]

A file past each limit goes through `docbeam parse`, under a cap on memory and time. Then files that are
large in one direction are parsed and chunked, at their full size and at a quarter of it. Exits with 1 if a
file is not refused as it should be, or if four times the size costs over eight times as much.
"""

import argparse
import json
import multiprocessing
import resource
import subprocess
import sys
import tempfile
import time
import zipfile
import zlib
from collections.abc import Callable
from fnmatch import fnmatch
from functools import partial, reduce
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import pypdfium2

from benchmarks.measure import docbeam
from docbeam.schemas.settings import MEGABYTE, Limits, Settings
from docbeam.transforms.chunk import chunk_document
from docbeam.transforms.parse import read_draft
from docbeam.transforms.parse.assemble import assemble
from docbeam.transforms.parse.formats import Formats
from docbeam.transforms.parse.markdown import to_markdown
from tests.parse import docx_builder as word
from tests.parse import large_files
from tests.parse import office_builder as office
from tests.parse.compound_builder import compound_file
from tests.parse.hwp_builder import Hwp, Hwpx, deflated
from tests.parse.large_files import docx, text
from tests.parse.large_office_files import LARGE_OFFICE_FILES, written

LARGE_FILES = large_files.LARGE_FILES | LARGE_OFFICE_FILES
CAP_BYTES, CAP_SECONDS = 3072 * MEGABYTE, 60  # for each process
WORST_GROWTH = 8  # linear is 4, and quadratic is 16
NOISE_SECONDS, NOISE_MB = 0.05, 10


class TooMuch(NamedTuple):
    write: Callable[[Path, int], object]
    count: int
    said: str  # what the message must name
    setting: str | None = None  # a lower limit, where reaching the default would itself pass the cap


def hollow(path: Path, size: int) -> None:
    with path.open("wb") as file:
        file.truncate(size)


def blank_pages(path: Path, count: int) -> None:
    document = pypdfium2.PdfDocument.new()
    for _ in range(count):
        document.new_page(612, 792).close()
    document.save(path)


def with_zeros(data: bytes, name: str) -> Callable[[Path, int], None]:
    """Writes the archive with one more member, of so many megabytes."""

    def write(path: Path, megabytes: int) -> None:
        path.write_bytes(data)
        with (
            zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
            archive.open(name, "w", force_zip64=True) as part,
        ):
            for _ in range(megabytes):
                part.write(bytes(MEGABYTE))

    return write


def hwp_bomb(megabytes: int) -> bytes:
    packer = zlib.compressobj(wbits=-zlib.MAX_WBITS)
    piece = packer.compress(bytes(MEGABYTE)) + packer.flush(zlib.Z_FULL_FLUSH)
    parts = Hwp().parts()
    packed = {"DocInfo": deflated(parts["DocInfo"]), "BodyText/Section0": piece * megabytes + packer.flush()}
    return compound_file(parts | packed)


def nested_boxes(builder: Hwp | Hwpx, depth: int) -> bytes:
    return builder.file(reduce(lambda inner, _: builder.box(inner), range(depth), "깊다"))


def without(members: dict[str, Any], name: str) -> bytes:
    return word.zipped({key: part for key, part in members.items() if key != name})


def nested_tables(depth: int) -> str:
    return "<w:tbl><w:tr><w:tc>" * depth + word.paragraph("Deep.") + "</w:tc></w:tr></w:tbl>" * depth


DEFAULT = Limits()
EMPTY_PARAGRAPHS = docx(lambda count: "<w:p/>" * count)
LONG_STRING = f"<t>{'a' * 30_000}</t>"
TOO_MUCH = {
    "over-size.pdf": TooMuch(hollow, DEFAULT.file_mb * MEGABYTE + 1, "limits.file_mb"),
    "over-pages.pdf": TooMuch(blank_pages, DEFAULT.pages + 1, "limits.pages"),
    "over-unpacked.docx": TooMuch(
        with_zeros(word.docx(word.paragraph("Small.")), "word/media/zeros.bmp"),
        DEFAULT.unpacked_mb + 1,
        "limits.unpacked_mb",
    ),
    "over-characters.txt": TooMuch(
        text(lambda count: "a" * count), DEFAULT.characters + 1, "limits.characters"
    ),
    "over-characters.docx": TooMuch(
        docx(lambda count: word.paragraph("a" * 10_000) * count),
        DEFAULT.characters // 10_000 + 1,
        "limits.characters",
    ),
    "over-characters.pdf": TooMuch(
        LARGE_FILES["pages.pdf"][1], 200, "limits.characters", "limits.characters=100000"
    ),
    "over-nesting.docx": TooMuch(docx(nested_tables), 100_000, "256 levels"),
    "over-one-run.docx": TooMuch(docx(lambda count: word.paragraph("a" * count)), 11 * MEGABYTE, "10 MB"),
    "over-seconds.docx": TooMuch(
        EMPTY_PARAGRAPHS, 2_000_000, "limits.parse_seconds", "limits.parse_seconds=2"
    ),
    "over-memory.docx": TooMuch(
        EMPTY_PARAGRAPHS, 9_000_000, "limits.parse_memory_mb", "limits.parse_memory_mb=500"
    ),
    "over-unpacked.hwp": TooMuch(written(hwp_bomb), 200, "limits.unpacked_mb", "limits.unpacked_mb=100"),
    "over-packing.hwp": TooMuch(written(hwp_bomb), 5000, "bomb"),
    "over-nesting.hwp": TooMuch(written(partial(nested_boxes, Hwp())), 60, "128 levels"),
    "over-nesting.hwpx": TooMuch(written(partial(nested_boxes, Hwpx())), 1000, "256 levels"),
    **{
        f"over-packing.{suffix}": TooMuch(with_zeros(without(members, name), name), 1000, "bomb")
        for suffix, members, name in (
            ("hwpx", Hwpx().parts(), "Contents/section0.xml"),
            ("pptx", office.pptx_members(""), "ppt/slide0.xml"),
            ("xlsx", office.xlsx_members({"Data": ""}), "xl/sheet0.xml"),
        )
    },
    "over-pages.pptx": TooMuch(
        written(lambda count: office.pptx(*[""] * count)), DEFAULT.pages + 1, "limits.pages"
    ),
    "over-characters.xlsx": TooMuch(
        written(
            lambda count: office.xlsx(
                office.sheet(*[['<c t="s"><v>0</v></c>']] * count), strings=[LONG_STRING]
            )
        ),
        100_000,
        "limits.characters",
    ),
    "over-nesting.html": TooMuch(text(lambda count: "<ul><li>" * count), 100_000, "500 levels"),
    "over-styles.html": TooMuch(
        text(lambda count: f"<style>{'b{display:none}' * count}</style>{'<p>a' * count}"),
        100_000,
        "style rules",
    ),
    "over-machine-memory.docx": TooMuch(EMPTY_PARAGRAPHS, 30_000_000, "memory"),
}


def cap() -> None:
    resource.setrlimit(resource.RLIMIT_DATA, (CAP_BYTES, CAP_BYTES))
    resource.setrlimit(resource.RLIMIT_CPU, (CAP_SECONDS, CAP_SECONDS))


def forked(function: Callable[..., Any], *arguments: Any) -> Any:
    """In a process of its own, so that no file's memory counts for the next. None if it passes the cap."""
    ours, theirs = multiprocessing.Pipe()

    def call() -> None:
        cap()
        theirs.send(function(*arguments))

    process = multiprocessing.get_context("fork").Process(target=call)
    process.start()
    process.join()
    return ours.recv() if ours.poll() else None


def is_refused(path: Path) -> bool:
    case = TOO_MUCH[path.name]
    forked(case.write, path, case.count)
    command = docbeam("parse", path, "--json", *(["--set", case.setting] if case.setting else []))
    started = time.perf_counter()
    result = subprocess.run(command, capture_output=True, timeout=CAP_SECONDS, preexec_fn=cap)
    error = json.loads(result.stdout or "{}").get("error") or {"code": "no error", "message": ""}
    print(
        f"{path.name:22}{time.perf_counter() - started:5.1f} s  {error['code']}: {error['message']}",
        flush=True,
    )
    path.unlink()
    return result.returncode == 3 and error["code"] == "LIMIT_EXCEEDED" and case.said in error["message"]


def cost(path: Path) -> tuple[float, float]:
    """CPU seconds and megabytes, for what `docbeam parse --json` does with a file."""
    settings, before = Settings(), resource.getrusage(resource.RUSAGE_SELF)
    draft = read_draft(Formats().choose(path.name), path, settings.parse, settings.limits, None)
    document = assemble(draft, path.name, None)
    msgspec.json.encode([document, chunk_document(document, settings.chunk), to_markdown(document)])
    after = resource.getrusage(resource.RUSAGE_SELF)
    return sum(after[:2]) - sum(before[:2]), (after.ru_maxrss - before.ru_maxrss) / 1024


def is_linear(path: Path, count: int) -> bool:
    costs = []
    for size in (count // 4, count):
        forked(LARGE_FILES[path.name][1], path, size)
        costs.append(forked(cost, path))
    label = f"{path.name:22}{count:11,}{path.stat().st_size / MEGABYTE:7.1f} MB"
    path.unlink()
    if None in costs:
        print(label, " failed, or passed the cap", flush=True)
        return False
    (few_seconds, few_mb), (seconds, mb) = costs
    slower, larger = seconds / max(few_seconds, NOISE_SECONDS), mb / max(few_mb, NOISE_MB)
    print(f"{label}{seconds:7.2f} s  x{slower:<5.1f}{mb:6.0f} MB  x{larger:.1f}", flush=True)
    return max(slower, larger) <= WORST_GROWTH


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--only", nargs="+", default=["*"], metavar="GLOB", help="the files to try")
    parser.add_argument("--shrink", type=int, default=1, metavar="N", help="divide the large sizes by N")
    arguments = parser.parse_args()

    def is_chosen(name: str) -> bool:
        return any(fnmatch(name, pattern) for pattern in arguments.only)

    with tempfile.TemporaryDirectory() as scratch:
        faults = [name for name in TOO_MUCH if is_chosen(name) and not is_refused(Path(scratch, name))]
        one_of_each = {name.rpartition(".")[2]: name for name in reversed(LARGE_FILES)}
        for name in ("korean-pages.pdf", *one_of_each.values()):  # loads the libraries
            LARGE_FILES[name][1](Path(scratch, name), 1)
            cost(Path(scratch, name))
        for name, (count, _) in LARGE_FILES.items():
            if is_chosen(name) and not is_linear(Path(scratch, name), count // arguments.shrink):
                faults.append(name)
    sys.exit(f"Not as it should be: {', '.join(faults)}" if faults else 0)


if __name__ == "__main__":
    main()
