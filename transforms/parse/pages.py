"""When and how a PDF's pages are read by Upstage or by OCR. The caller decides how the calls are made."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from docbeam.schemas.document import PageReader
from docbeam.schemas.errors import DocumentError, ErrorCode
from docbeam.schemas.settings import Settings
from docbeam.transforms.parse.draft import Draft
from docbeam.transforms.parse.file import LocalFile
from docbeam.transforms.parse.formats.pdf import PDF


class PageJob(NamedTuple):
    reader: PageReader
    shaped_by: tuple[object, ...]  # beside the file's content and a call's page
    reply: Any  # the type of each call's result
    calls: dict[int, Callable[[], Any]]  # by their first page
    read: Callable[[dict[int, Any], Path | None], Draft]  # from the results, into an assets folder


def read(file: LocalFile, settings: Settings, assets_dir: Path | None) -> Draft:
    """Read a file in full, making each call in turn. An ingest makes them in stages, with a cache."""
    if goes_to_upstage(file, settings):
        job = upstage_job(file, settings)
    else:
        try:
            draft = file.read(settings, assets_dir)
            if not (settings.parse.ocr and draft.unread_pages):
                return draft
            unread = draft.unread_pages
        except DocumentError as error:
            if not (settings.parse.ocr and error.code == ErrorCode.OCR_REQUIRED):
                raise
            unread = None
        job = ocr_job(file, unread, settings)
    return job.read({page: call() for page, call in job.calls.items()}, assets_dir)


def goes_to_upstage(file: LocalFile, settings: Settings) -> bool:
    return settings.parse.pdf_parser == "upstage" and file.format is PDF


def upstage_job(file: LocalFile, settings: Settings) -> PageJob:
    from docbeam.backends.models.upstage import Element
    from docbeam.transforms.parse import upstage

    return PageJob(
        "upstage",
        (settings.upstage.model,),
        list[Element],
        {
            pages.start: partial(upstage.ask, file, pages, settings)
            for pages in upstage.batches(file, settings)
        },
        lambda replies, assets_dir: upstage.read(file, list(replies.values()), settings, assets_dir),
    )


def ocr_job(file: LocalFile, unread: list[int] | None, settings: Settings) -> PageJob:
    """`unread` is None where the parser found no text at all."""
    from docbeam.transforms.parse import ocr
    from docbeam.transforms.parse.pdf.model import Line

    return PageJob(
        "ocr",
        ("ocr", ocr.OCR_VERSION, settings.parse.ocr_languages),
        list[Line],
        {page: partial(ocr.ask, file, page, settings) for page in unread or ocr.all_pages(file, settings)},
        lambda recognised, assets_dir: file.read(settings, assets_dir, recognised),
    )
