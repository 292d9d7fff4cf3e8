"""Estimates a run from a sample of its documents."""

import random
import time
from concurrent.futures import wait
from itertools import takewhile
from operator import attrgetter

from msgspec import Struct

from docbeam.backends.catalog.database import Catalog
from docbeam.pipeline.estimate.measures import Measure, Meter
from docbeam.pipeline.estimate.population import Candidate, Population
from docbeam.pipeline.estimate.sampling import Member, Sample
from docbeam.pipeline.estimate.sizing import text_sizes
from docbeam.pipeline.estimate.tokens import TokenCounter
from docbeam.schemas.jobs import Run
from docbeam.schemas.settings import Settings
from docbeam.transforms.enrich import optional_stages
from docbeam.transforms.parse.formats import Formats
from docbeam.transforms.parse.formats.base import load_readers
from docbeam.transforms.parse.sandbox import run_isolated
from docbeam.transforms.pools import compute_pool, compute_threads, map_unordered

# Sampling takes this share of the run's estimated time, within these bounds, and timing the model a sixth.
_SHARE, _LEAST_SECONDS, _MOST_SECONDS = 0.05, 4.0, 120.0
_TIMED_AFTER = (4, 16, 64)  # documents; a rough speed of the model decides how large the sample may be
# Fitted to real runs with `benchmarks.estimates`: importing Beam, and the work of committing.
_START_SECONDS, _DOCUMENT_SECONDS, _UNIT_SECONDS = 1.5, 0.002, 0.0005
_EMPTY_BYTES, _DOCUMENT_BYTES, _UNIT_BYTES, _STAGE_FILE_BYTES = 400_000, 3000, 600, 5000


class Estimate(Struct):
    documents: int  # that need work
    sampled: int
    failing: int
    pages: int  # of PDFs, and slides
    chunks: int
    texts_to_embed: int
    tokens_to_embed: int
    seconds: float
    storage_bytes: int
    not_included: list[str]  # stages whose time and fees it leaves out


def estimate(population: Population, run: Run, catalog: Catalog | None) -> Estimate:
    """`run.generation.model` is the model that the run would embed with."""
    settings, started = run.settings, time.perf_counter()
    tokens = TokenCounter(settings)
    meter, threads = Meter(run, run.generation.model, tokens, catalog), compute_threads(settings)
    _load_readers(candidates := population.candidates(), settings)
    loading = time.perf_counter() - started
    sample = Sample(candidates, text_sizes([each.ref for each in candidates], settings))
    started = time.perf_counter()

    def run_seconds() -> float:
        parsing = sample.total(attrgetter("parse_seconds"))
        embedding = sample.total(attrgetter("tokens"), once=True) * tokens.seconds_a_token
        units = sample.total(attrgetter("units"))
        committing = _DOCUMENT_SECONDS * population.documents + _UNIT_SECONDS * units
        return loading + _START_SECONDS + (parsing + embedding) / threads + committing

    def measure(member: Member) -> None:
        member.measure = meter.measure(member.candidate.ref)

    def allowed() -> float:
        return min(max(_SHARE * run_seconds(), _LEAST_SECONDS), _MOST_SECONDS)

    def has_time(_: object) -> bool:
        spent = time.perf_counter() - started
        return spent < _LEAST_SECONDS or spent < allowed()

    drawn = takewhile(has_time, sample.draw())
    for count, _ in enumerate(map_unordered(compute_pool(settings), measure, drawn, threads), 1):
        if count in _TIMED_AFTER:
            tokens.time_model(_some_texts(sample), 0.2)
    tokens.time_model(_some_texts(sample), allowed() / 6)

    def total(name: str, once: bool = False) -> int:
        return round(sample.total(attrgetter(name), once=once))

    return Estimate(
        documents=population.documents,
        sampled=len(list(sample.measures())),
        failing=total("failed"),
        pages=total("pages"),
        chunks=total("chunks"),
        texts_to_embed=total("embedded", once=True),
        tokens_to_embed=total("tokens", once=True),
        seconds=round(run_seconds(), 1),
        storage_bytes=round(_storage_bytes(sample, run) + _EMPTY_BYTES * (catalog is None)),
        not_included=_not_included(run, total("scans")),
    )


def _load_readers(candidates: list[Candidate], settings: Settings) -> None:
    """Load them in each child process first, so that no document's measure includes that wait."""
    registry = Formats()
    formats = list({found for each in candidates if (found := registry.by_name(each.ref.source))})
    pool, children = compute_pool(settings), min(compute_threads(settings), len(candidates))
    # A failure here is met again by the documents, and counted with them.
    wait([pool.submit(run_isolated, settings.limits, load_readers, formats) for _ in range(children)])


def _some_texts(sample: Sample) -> list[str]:
    """Draw texts as the run would meet them, so that a long document gives more."""
    texts = [
        (text, each.embedded / len(each.some_texts)) for each in sample.measures() for text in each.some_texts
    ]
    return (
        random.Random(0).choices([text for text, _ in texts], [weight for _, weight in texts], k=5000)
        if texts
        else []
    )


def _storage_bytes(sample: Sample, run: Run) -> float:
    settings, vector = run.settings, 4 * run.generation.model.dimension

    def of_document(measure: Measure) -> float:
        text, structure = measure.text_bytes, measure.structure_bytes
        catalog = _DOCUMENT_BYTES + 2.3 * text + structure + _UNIT_BYTES * measure.units
        stores = sum(_store_bytes(name, text, vector * measure.units) for name in settings.stores)
        stage_files = _STAGE_FILE_BYTES + 2.6 * text + structure + vector * measure.chunks
        return catalog + stores + measure.asset_bytes + stage_files * (settings.artifacts == "all")

    cache = sample.total(attrgetter("embedded"), once=True) * 1.4 * vector
    return sample.total(of_document) + cache


def _store_bytes(name: str, text: int, vectors: int) -> float:
    """The embedded index keeps terms and vectors. A server also keeps the text, and indexes the vectors."""
    return 0.5 * text + vectors if name == "local" else 3 * text + 2.5 * vectors


def _not_included(run: Run, scans: int) -> list[str]:
    settings: Settings = run.settings
    stages = {
        "the embedding endpoint": settings.embed.is_remote,
        "Upstage": settings.parse.pdf_parser == "upstage",
        f"OCR of about {scans:,} PDFs": settings.parse.ocr and scans,
        **{f"the {name} stage": True for name in optional_stages(settings)},
        **{f"the plug-in {slot}": True for slot in run.plugins if slot.startswith(("rewrite", "enrichers."))},
    }
    return [name for name, is_on in stages.items() if is_on]
