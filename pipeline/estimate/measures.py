"""Measures what one document would cost. It calls no service, and writes only to a temporary folder."""

import random
import tempfile
import threading
import time
from pathlib import Path

import msgspec
from msgspec.structs import replace

from docbeam.backends.catalog import documents, vectors
from docbeam.backends.catalog.database import Catalog
from docbeam.pipeline.estimate.tokens import TokenCounter
from docbeam.schemas.document import ParsedDocument
from docbeam.schemas.errors import DocumentError, ErrorCode
from docbeam.schemas.index import ModelIdentity
from docbeam.schemas.jobs import DocumentRef, Run
from docbeam.schemas.settings import Settings
from docbeam.transforms.chunk import chunk_document
from docbeam.transforms.enrich import parent_text
from docbeam.transforms.sources.source_file import SourceFile
from docbeam.transforms.steps import Steps

_PARSE_SECONDS = 20  # a longer document is left unmeasured, and goes by its neighbours
_TEXTS_KEPT = 20


class Measure(msgspec.Struct):
    failed: int = 0
    scans: int = 0  # PDFs with pages that only OCR could read
    pages: int = 0
    chunks: int = 0
    units: int = 0
    embedded: int = 0  # the texts that the vector cache lacks
    tokens: int = 0  # of those
    parse_seconds: float = 0
    text_bytes: int = 0
    structure_bytes: int = 0  # of its segments' blocks and tables, as JSON
    asset_bytes: int = 0
    some_texts: list[str] = []  # of those to embed


class Meter:
    """Safe to use from several threads."""

    def __init__(self, run: Run, model: ModelIdentity, tokens: TokenCounter, catalog: Catalog | None) -> None:
        self._run, self._model, self._tokens, self._catalog = run, model, tokens, catalog
        self._as_run = Steps(run.settings, run.plugins)
        # A rewrite may call a service, as Upstage does, and changes little of a text's length.
        plugins = {slot: plugin for slot, plugin in run.plugins.items() if slot != "rewrite"}
        self._steps = Steps(_quick_and_free(run.settings), plugins)
        self._seen: set[str] = set()
        self._seeing = threading.Lock()

    def measure(self, ref: DocumentRef) -> Measure | None:
        """Return None for a document that takes too long to be part of a sample."""
        measure, started = Measure(), time.perf_counter()
        try:
            document = self._parse(ref, measure)
            texts = [chunk.search_text for chunk in chunk_document(document, self._steps.chunker)]
        except DocumentError as error:
            seconds = time.perf_counter() - started
            if _PARSE_SECONDS <= seconds < self._run.settings.limits.parse_seconds:
                return None
            is_scan = error.code == ErrorCode.OCR_REQUIRED
            is_read_later = is_scan and self._run.settings.parse != self._steps.settings.parse
            return Measure(failed=not is_read_later, scans=is_scan, parse_seconds=seconds)
        measure.parse_seconds, measure.chunks = time.perf_counter() - started, len(texts)
        texts += filter(None, [parent_text(document.metadata)])
        new = self._not_cached(texts)
        measure.units, measure.embedded = len(texts), len(new)
        measure.tokens = sum(map(self._tokens.count, new))
        measure.some_texts = random.Random(0).sample(new, min(len(new), _TEXTS_KEPT))
        measure.pages = len({segment.page_no for segment in document.segments} - {None})
        measure.scans = bool(document.unread_pages)
        measure.text_bytes = len(document.text.encode())
        measure.structure_bytes = len(msgspec.json.encode(replace(document, text=""))) - measure.text_bytes
        return measure

    def _parse(self, ref: DocumentRef, measure: Measure) -> ParsedDocument:
        with SourceFile(ref, self._steps.settings.limits) as file:
            file.look()
            if stored := self._stored_parse(file):
                return stored
            with tempfile.TemporaryDirectory(prefix="docbeam-") as folder:
                document = self._steps.local_file(file).parse(self._steps.settings, Path(folder))
                measure.asset_bytes = sum(each.stat().st_size for each in Path(folder).rglob("*.*"))
        return document

    def _stored_parse(self, file: SourceFile) -> ParsedDocument | None:
        if self._catalog is None or self._run.force == "parse":
            return None
        key = file.ref.document_id, file.content_hash(), self._as_run.parse_fingerprint(file.ref)
        found = documents.stored_parses(self._catalog, {key}).get(key)
        return found and (found.document or documents.parsed(self._catalog, found.generation, key[0]))

    def _not_cached(self, texts: list[str]) -> list[str]:
        by_key = {vectors.key(self._model, text): text for text in texts}
        uses_cache = self._catalog and self._run.force != "embed"
        cached = vectors.load(self._catalog, list(by_key)) if self._catalog and uses_cache else {}
        with self._seeing:
            new = [text for key, text in by_key.items() if key not in cached and key not in self._seen]
            self._seen.update(by_key)
        return new


def _quick_and_free(settings: Settings) -> Settings:
    parser = "pdfium" if settings.parse.pdf_parser == "upstage" else settings.parse.pdf_parser
    return replace(
        settings,
        parse=replace(settings.parse, ocr=False, pdf_parser=parser),
        limits=replace(settings.limits, parse_seconds=min(settings.limits.parse_seconds, _PARSE_SECONDS)),
    )
