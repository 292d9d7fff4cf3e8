"""Reads a PDF's scanned pages with Tesseract, each in a child process and under its own limits."""

from docbeam.schemas.settings import Settings
from docbeam.transforms.parse.file import LocalFile
from docbeam.transforms.parse.pdf.file import count_pages
from docbeam.transforms.parse.pdf.model import Line
from docbeam.transforms.parse.pdf.sources.tesseract import read_page
from docbeam.transforms.parse.sandbox import run_isolated

# Raise it whenever the same page would give other lines, or they are stored differently.
OCR_VERSION = 2


def all_pages(file: LocalFile, settings: Settings) -> range:
    return range(1, run_isolated(settings.limits, count_pages, file.path, settings.limits) + 1)


def ask(file: LocalFile, page: int, settings: Settings) -> list[Line]:
    limits = settings.limits
    return run_isolated(limits, read_page, file.path, page, settings.parse.ocr_languages, limits)
