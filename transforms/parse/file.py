"""Parses a local file: its format's reader in a child process, then assembly and the rewrite here."""

import math
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from msgspec.structs import replace

from docbeam.schemas.document import ParsedDocument
from docbeam.schemas.settings import Settings
from docbeam.transforms.failures import blaming_docbeam
from docbeam.transforms.parse.assemble import assemble
from docbeam.transforms.parse.draft import Draft
from docbeam.transforms.parse.formats.base import Format, read_draft
from docbeam.transforms.parse.rewrite import rewrite_document
from docbeam.transforms.parse.sandbox import run_isolated

_READ_IN_PROCESS = 64 * 1024  # bytes of plain text, which cost less to read than to send to a child


class LocalFile(NamedTuple):
    """Its methods raise `DocumentError`, and are safe to call from several threads.

    Pictures and CSV files are made only when there is an `assets_dir` to put them in.
    """

    path: Path
    name: str  # its real one, since `path` may be a temporary copy
    format: Format
    encoding: str | None = None  # in place of the settings'
    rewrite: Callable[[str], str] | None = None
    size: float = math.inf  # if it is known

    def parse(self, settings: Settings, assets_dir: Path | None) -> ParsedDocument:
        return self.assembled(self.read(settings, assets_dir), assets_dir)

    def read(self, settings: Settings, assets_dir: Path | None, *more: Any) -> Draft:
        """`more` goes to the format's reader."""
        parse = replace(settings.parse, encoding=self.encoding or settings.parse.encoding)
        read = partial(read_draft, self.format, self.path, parse, settings.limits, assets_dir, *more)
        if self.format.is_plain and self.size <= _READ_IN_PROCESS:
            with blaming_docbeam():
                return read()
        return run_isolated(settings.limits, read)

    def assembled(self, draft: Draft, assets_dir: Path | None) -> ParsedDocument:
        with blaming_docbeam():
            if self.rewrite:
                return rewrite_document(assemble(draft, self.name, None), self.rewrite, assets_dir)
            return assemble(draft, self.name, assets_dir)
