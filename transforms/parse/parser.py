"""Gets a claimed document's parse, from the catalog or from its file, and keeps its pictures and tables."""

import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from docbeam.backends import artifacts
from docbeam.backends.catalog import documents
from docbeam.backends.catalog.documents import StoredDocument, StoredParse
from docbeam.backends.workspace import Workspace
from docbeam.schemas.document import PageReader, ParsedDocument
from docbeam.schemas.errors import DocumentError, ErrorCode
from docbeam.schemas.jobs import Claim, DocumentRef, Run, UnreadDocument, WholeDocument
from docbeam.transforms.parse.pages import goes_to_upstage
from docbeam.transforms.parse.rewrite import rewrite_document
from docbeam.transforms.sources.source_file import SourceFile
from docbeam.transforms.steps import Steps


class Parser:
    def __init__(self, run: Run, steps: Steps, workspace: Workspace) -> None:
        self._run, self._steps, self._workspace = run, steps, workspace

    def first_reading(self, file: SourceFile, claim: Claim) -> WholeDocument | UnreadDocument:
        if goes_to_upstage(self._steps.local_file(file), self._run.settings):
            return UnreadDocument(claim)
        return self.read_here(file, claim)

    def read_here(self, file: SourceFile, claim: Claim) -> WholeDocument | UnreadDocument:
        """Parse with the format's own reader. The pages that it cannot read are left to the OCR stage."""
        settings = self._run.settings
        if (settings.parse.ocr or settings.parse.pdf_parser == "upstage") and (
            stored := self._stored(claim, "upstage") or self._stored(claim, "upstage", "ocr")
        ):
            return stored
        parsed_as = self._steps.parse_fingerprint(claim.ref, "upstage", "ocr")
        try:
            if (local := self._steps.local_file(file)).format.is_plain:
                return WholeDocument(claim, local.parse(settings, None), parsed_as)
            return self.with_assets(file, claim, parsed_as, partial(local.parse, settings))
        except DocumentError as error:
            if error.code != ErrorCode.OCR_REQUIRED:
                raise
            return UnreadDocument(claim, error)

    def with_assets(
        self, file: SourceFile | None, claim: Claim, parsed_as: str, parse: Callable[[Path], ParsedDocument]
    ) -> WholeDocument:
        """Parse, and keep the pictures and CSV files that come of it."""
        with tempfile.TemporaryDirectory(prefix="docbeam-") as folder:
            document = parse(Path(folder))
            # The folder is named after the content, so it must not get another version's pictures.
            if document.assets and not (file and file.has_changed()):
                kept_in = artifacts.asset_folder(claim.ref.document_id, claim.content_hash, parsed_as)
                artifacts.write_assets(self._workspace, kept_in, Path(folder))
        return WholeDocument(claim, document, parsed_as)

    def load(self, claim: Claim, parsed_as: str, stored: StoredParse) -> WholeDocument | None:
        """Return the stored parse, or None if it has been replaced since it was found."""
        document, name = stored.document, claim.ref.document_id
        if document is None:
            with self._workspace.catalog.reading() as db:
                served = documents.load(db, stored.generation, [name]).get(name)
                if served and (served.content_hash, served.parse_fingerprint) == (
                    claim.content_hash,
                    parsed_as,
                ):
                    document = documents.parsed(db, stored.generation, name, enriched=False)
        return WholeDocument(claim, document, parsed_as) if document else None

    def copy_fingerprint(self, ref: DocumentRef, original: StoredDocument) -> str:
        """Return the fingerprint of the parse that a copy of this document is as good as."""
        parsed_as = original.parse_fingerprint
        if self._needs_rewrite(original):
            parsed_as = self._steps.rewritten(parsed_as)
        if not original.unread_pages and parsed_as == self._steps.parse_fingerprint(ref, "upstage", "ocr"):
            return self._steps.parse_fingerprint(ref, "upstage")  # OCR would have found nothing to do
        return parsed_as

    def copy(self, whole: WholeDocument, original: StoredDocument) -> WholeDocument:
        """Take over a stored parse, whose source may be gone. Text from before the rewrite is rewritten."""
        rewrite = self._steps.rewrite
        if rewrite is None or not self._needs_rewrite(original):
            return whole
        output, files = self._workspace.output, self._workspace.files
        kept_in = artifacts.asset_folder(original.document_id, original.content_hash, whole.parse_fingerprint)

        def rewritten(folder: Path) -> ParsedDocument:
            for picture in filter(None, (asset.image_path for asset in whole.document.assets)):
                if files.stat(f"{output}/{kept_in}/{picture}"):
                    (folder / picture).parent.mkdir(parents=True, exist_ok=True)
                    (folder / picture).write_bytes(files.read(f"{output}/{kept_in}/{picture}"))
            return rewrite_document(whole.document, rewrite.function, folder)

        return self.with_assets(None, whole.claim, self._steps.rewritten(whole.parse_fingerprint), rewritten)

    def _needs_rewrite(self, original: StoredDocument) -> bool:
        return self._run.rewrite not in (None, original.rewrite)

    def _stored(self, claim: Claim, *without: PageReader) -> WholeDocument | None:
        if self._run.force == "parse":
            return None
        key = (claim.ref.document_id, claim.content_hash, self._steps.parse_fingerprint(claim.ref, *without))
        stored = documents.stored_parses(self._workspace.catalog, {key}).get(key)
        return stored and self.load(claim, key[2], stored)
