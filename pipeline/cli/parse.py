"""`docbeam parse`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from msgspec.structs import asdict

from docbeam.pipeline.cli.common import Commands, Options, choices, say, show, show_json

if TYPE_CHECKING:
    from docbeam.pipeline.parsing import Parsed


def register(commands: Commands) -> None:
    parser = commands.add("parse", "print documents as Markdown, with no index and no embedding", _parse)
    parser.add_argument("sources", nargs="+", metavar="SOURCE", help="a file, folder or glob, local or gs://")
    parser.add_argument("--to", type=Path, metavar="DIR", help="write a paper folder for each document there")
    parser.add_argument("--ocr", action="store_true", help="read PDF pages that have no text, with Tesseract")
    parser.add_argument("--workers", type=int, metavar="N", help="how many cores to use (default: all)")


def _parse(options: Options) -> int:
    from docbeam.pipeline.parsing import parse_sources
    from docbeam.schemas.document import page_ranges
    from docbeam.transforms.parse.markdown import to_markdown

    chosen = choices(options, workers=options.workers, **{"parse.ocr": options.ocr or None})
    status = found = 0
    to = options.to and options.to.absolute()
    for parsed in parse_sources(options.sources, chosen, to, chunked=options.json):
        status, found = 3 if parsed.error else status, found + 1
        if options.json:
            show_json(_as_json(parsed))
        elif parsed.error:
            say(f"{parsed.error.code} {parsed.source}: {parsed.error.message}")
        elif parsed.document:
            if pages := parsed.document.unread_pages:
                say(f"PAGES_UNREAD {parsed.source}: These pages have unread text: {page_ranges(pages)}.")
            for warning in parsed.document.warnings:
                say(f"{warning.code} {parsed.source}: {warning.message}")
            show(str(parsed.folder or "\n" * (found > 1) + to_markdown(parsed.document).rstrip("\n")))
    if not found:
        say("docbeam: No file of a supported format was found there.")
    return status


def _as_json(parsed: "Parsed") -> dict[str, Any]:
    from docbeam.transforms.parse.markdown import to_markdown

    if parsed.error or not parsed.document:
        error = parsed.error and {"code": parsed.error.code, "message": parsed.error.message}
        return {"source": parsed.source, "error": error}
    extras = {"markdown": to_markdown(parsed.document), "chunks": parsed.chunks}
    return {"source": parsed.source, **asdict(parsed.document), **extras}
