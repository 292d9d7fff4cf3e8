"""What a run did. The counts come from the catalog, so they are the same on every runner."""

import time
from collections.abc import Mapping
from functools import partial

from msgspec import Struct

from docbeam.backends.catalog import cleanups, documents, runs
from docbeam.backends.catalog.database import Catalog, read_pages
from docbeam.backends.catalog.documents import StoredDocument
from docbeam.backends.catalog.runs import Failure
from docbeam.schemas.document import page_ranges
from docbeam.schemas.jobs import Run
from docbeam.transforms.counters import EMBEDDED, METADATA_CHANGED, SECONDS, USAGE
from docbeam.transforms.sources.listing import EXCLUDED_BY, PASSED_OVER

FINAL_REPORT = "FINAL_REPORT.json"

_STAGES = ("plan", "parse", "chunk", "embed", "write", "index")


class DocumentCounts(Struct):
    indexed: int
    unchanged: int
    removed: int
    failed: int
    gone: int = 0  # from the sources, but still in the index
    metadata_changed: int = 0  # whatever else became of them


class ReportWarning(Struct):
    code: str
    message: str
    document_id: str | None = None
    source: str | None = None
    pages: list[int] | None = None


class Report(Struct):
    run_id: str
    index: str
    documents: DocumentCounts
    segments: int
    chunks: int
    embedded: int
    failures: list[Failure]
    warnings: list[ReportWarning]
    passed_over: dict[str, int]
    seconds: float
    stage_seconds: dict[str, float]  # summed over threads and workers
    usage: dict[str, int] = {}  # calls to models and services in this run, and their tokens
    promoted: bool | None = None  # None unless this was a rebuild
    errors: list[str] = []  # why the run did not do all that was asked of it
    format: int = 1
    waiting: int | None = None  # the generation that `--no-promote` left ready
    excluded: dict[str, int] = {}  # how many files each pattern of `--exclude` matched

    @property
    def exit_status(self) -> int:
        """A failure that an earlier run reported is no news, so a nightly job stays quiet about it."""
        return 1 if self.errors else 3 if any(not failure.known for failure in self.failures) else 0


def gather(catalog: Catalog, run: Run, started_at: float) -> Report:
    generation = run.generation
    with catalog.reading() as db:
        statuses, counters = runs.statuses(db, run.id), runs.counters(db, run.id)
        segments, chunks = runs.written(db, run.id, generation.id)
        failures = runs.failures(db, run.id, generation.id)
        warnings = [_pages_unread(*row) for row in runs.lacking(db, run.id, generation.id, "unread_pages")]
        warnings += [
            ReportWarning(
                "STAGE_SKIPPED", f"The next run retries the {stage} stage: {why}", document_id, source
            )
            for document_id, source, skipped in runs.lacking(db, run.id, generation.id, "skipped")
            for stage, why in skipped.items()
        ]
        warnings += [
            ReportWarning(warning["code"], warning["message"], document_id, source)
            for document_id, source, found in runs.lacking(db, run.id, generation.id, "warnings")
            for warning in found
        ]
        if run.rewrite and generation.state != "building":  # whose promotion rewrites what is left
            warnings += map(
                _not_rewritten, read_pages(partial(documents.not_rewritten, db, generation.id, run.rewrite))
            )
        owed = cleanups.count_open(db, run.id)
    if owed:
        message = f"{owed:,} old versions could not be cleared from a store. The next run does that."
        warnings.append(ReportWarning("CLEANUP_OWED", message))
    unfinished = statuses.get("pending", 0) + statuses.get("busy", 0)
    # A superseded document was brought up to date by someone else.
    unchanged = statuses.get("unchanged", 0) + statuses.get("superseded", 0)
    seconds = _under(SECONDS, counters)
    return Report(
        run_id=run.id,
        index=generation.name,
        documents=DocumentCounts(
            statuses.get("indexed", 0),
            unchanged,
            statuses.get("removed", 0),
            len(failures),
            metadata_changed=int(counters.get(METADATA_CHANGED, 0)),
        ),
        segments=segments,
        chunks=chunks,
        embedded=int(counters.get(EMBEDDED, 0)),
        failures=failures,
        warnings=warnings,
        passed_over={reason: int(count) for reason, count in _under(PASSED_OVER, counters).items()},
        seconds=round(time.time() - started_at, 2),
        stage_seconds={stage: round(seconds.get(stage, 0), 2) for stage in [*_STAGES, *seconds]},
        excluded={pattern: int(count) for pattern, count in _under(EXCLUDED_BY, counters).items()},
        usage={name: int(count) for name, count in _under(USAGE, counters).items()},
        errors=[f"{unfinished:,} documents have no outcome. Run the same command again."]
        if unfinished
        else [],
    )


def _pages_unread(document_id: str, source: str, pages: list[int]) -> ReportWarning:
    message = f"Some or all of the text of these pages could not be read: {page_ranges(pages)}."
    return ReportWarning("PAGES_UNREAD", message, document_id, source, pages)


def _not_rewritten(document: StoredDocument) -> ReportWarning:
    message = (
        "It still serves text that this rewrite has not seen. Ingest it again or remove it; "
        "`docbeam ingest --rebuild` rewrites even documents whose files are gone."
    )
    return ReportWarning("NOT_REWRITTEN", message, document.document_id, document.source)


def _under(prefix: str, counters: Mapping[str, float]) -> dict[str, float]:
    return {name.removeprefix(prefix): counters[name] for name in sorted(counters) if name.startswith(prefix)}
