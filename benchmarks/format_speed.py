"""Times the HWP, HWPX, PPTX, XLSX and HTML readers beside syhwp and MarkItDown.

    pip install 'markitdown[pptx,xlsx]' syhwp
    python -m benchmarks.format_speed FOLDER [--rounds N]

Each tool reads a file in this process, and its best CPU time counts: docbeam to a parsed document, the others
to Markdown. A file that either refuses counts for neither.
MarkItDown's converters are called directly, without its detection of types.
"""

import argparse
import time
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path

import syhwp
from markitdown import StreamInfo, converters

from docbeam.schemas.settings import Settings
from docbeam.transforms.parse import read_draft
from docbeam.transforms.parse.assemble import assemble
from docbeam.transforms.parse.formats import Formats

Convert = Callable[[Path], object]

SETTINGS, FORMATS = Settings(), Formats()


def with_docbeam(path: Path) -> str:
    draft = read_draft(FORMATS.choose(path.name), path, SETTINGS.parse, SETTINGS.limits, None)
    return assemble(draft, path.name, None).text


def with_syhwp(path: Path) -> object:
    return syhwp.extract_markdown(str(path))


def with_markitdown(converter: type, path: Path) -> object:
    with path.open("rb") as file:
        return converter().convert(file, StreamInfo(extension=path.suffix))


PEERS: dict[str, tuple[str, Convert]] = {
    ".hwp": ("syhwp", with_syhwp),
    ".hwpx": ("syhwp", with_syhwp),
    ".pptx": ("MarkItDown", partial(with_markitdown, converters.PptxConverter)),
    ".xlsx": ("MarkItDown", partial(with_markitdown, converters.XlsxConverter)),
    ".html": ("MarkItDown", partial(with_markitdown, converters.HtmlConverter)),
}


def seconds(convert: Convert, path: Path, rounds: int) -> float | None:
    times = []
    for _ in range(rounds):
        started = time.process_time()
        try:
            convert(path)
        except Exception:
            return None
        times.append(time.process_time() - started)
    return min(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    for suffix, (name, peer) in PEERS.items():
        timed = [
            [seconds(convert, path, arguments.rounds) for convert in (with_docbeam, peer)]
            for path in sorted(arguments.folder.rglob(f"*{suffix}"))
        ]
        if pairs := [pair for pair in timed if None not in pair]:
            ours, theirs = map(sum, zip(*pairs, strict=True))
            times = f"docbeam {ours:6.2f} s  {name:10} {theirs:6.2f} s  x{theirs / ours:.1f}"
            print(f"{suffix:6}{len(pairs):4} files  {times}")


if __name__ == "__main__":
    main()
