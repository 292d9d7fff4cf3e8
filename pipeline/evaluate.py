"""Scores search on a labelled set, through the same ingest and the same search as any other corpus."""

import logging
import re
from contextlib import suppress
from functools import partial
from typing import Any

import msgspec

from docbeam.backends.catalog import jobs
from docbeam.backends.catalog.database import read_pages
from docbeam.backends.files import FileInfo
from docbeam.backends.profile import Choices, flatten
from docbeam.backends.workspace import NoIndex, Workspace
from docbeam.pipeline.ingest import ingest
from docbeam.pipeline.run.progress import Progress
from docbeam.pipeline.run.request import Request
from docbeam.retrieval.evaluate import metrics
from docbeam.retrieval.evaluate.beir import LabelledSet
from docbeam.retrieval.search.searcher import Searcher
from docbeam.schemas.errors import DocbeamError, UsageError
from docbeam.schemas.index import Generation
from docbeam.schemas.jobs import Source
from docbeam.schemas.text import sha256

log = logging.getLogger(__name__)


def evaluate(
    workspace: Workspace,
    labelled: LabelledSet,
    *,
    generation: Generation | None = None,
    rerank: bool = False,
    progress: Progress | None = None,
) -> dict[str, Any]:
    """With a `generation` that does not serve, the set is indexed apart, with that one's settings."""
    other = generation if generation and generation.state != "serving" else None
    with _open_apart(workspace, labelled, other) as own:
        ids, failed = index_set(own, labelled, progress)
        searcher = Searcher(own, own.serving())
        measures, skipped = [], set()
        for question in labelled.questions:
            result = searcher.search(question.text, metrics.DEPTH, rerank=rerank, one_per_document=True)
            ranking = [ids.get(hit.source, "") for hit in result.hits]
            measures.append(metrics.measure(ranking, question.grades))
            skipped.update(result.skipped)
        return metrics.average(measures) | {
            "queries": len(measures),
            "documents": len(ids),
            "failed": failed,
            "skipped": sorted(skipped),
            "output": own.output,
        }


def index_set(
    workspace: Workspace, labelled: LabelledSet, progress: Progress | None = None
) -> tuple[dict[str, str], int]:
    """Make the workspace's index hold just this set. Return each source's id, and how many failed."""
    ids = _write_corpus(workspace, labelled)
    # Pruning is safe here: the index holds nothing but this set.
    request = Request([Source("folder", _corpus_folder(workspace, labelled))], prune=True, confirmed=True)
    report = ingest(workspace, request, progress=progress)
    outage = next((each.message for each in report.failures if each.code.retryable), None)
    if report.errors or outage:
        raise DocbeamError(f"The set could not be indexed. {outage or report.errors[0]}")
    return ids, report.documents.failed


def _open_apart(workspace: Workspace, labelled: LabelledSet, generation: Generation | None) -> Workspace:
    """Open the given output if it holds no other documents, or else one inside it with the same settings."""
    settings, output = workspace.settings, workspace.output
    if generation:
        settings = workspace.choices.over(msgspec.to_builtins(generation.settings))
        output = f"{output}/eval/{_name(labelled)}-g{generation.id}-index"
        log.info("The set is indexed with the settings of generation %s, in %s.", generation.id, output)
    elif _holds_others(workspace, _corpus_folder(workspace, labelled)):
        output = f"{output}/eval/{_name(labelled)}-index"
        log.info("The index holds other documents, so the set is indexed apart, in %s.", output)
    told: dict[str, Any] = dict(flatten(msgspec.to_builtins(settings))) | {"parse.encoding": "utf-8"}
    on_servers = settings.catalog != "sqlite" or settings.stores != ("local",)
    if on_servers and (output != workspace.output or not workspace.opened_on):
        told["index"] = f"eval-{sha256(output)[:12]}"  # or it would share tables and aliases
    return Workspace.open(output, Choices(overrides=told), must_exist=False)


def _holds_others(workspace: Workspace, folder: str) -> bool:
    with suppress(NoIndex):
        if workspace.has_catalog():
            every = read_pages(partial(jobs.page, workspace.catalog, workspace.serving().id))
            return any(not job.ref.source.startswith(f"{folder}/") for job in every)
    return False


def _write_corpus(workspace: Workspace, labelled: LabelledSet) -> dict[str, str]:
    """Write a text file for each document. Return the set's id for each source."""
    folder, files = _corpus_folder(workspace, labelled), workspace.files
    present = {each.location for each in files.walk(folder) if isinstance(each, FileInfo)}
    ids = {}
    for name, text in labelled.corpus():
        source, content = f"{folder}/{_slug(name)}.txt", text.encode()
        if source not in present or files.read(source) != content:
            workspace.write(source.removeprefix(f"{workspace.output}/"), content)
        ids[source] = name
    if not ids:
        raise UsageError("corpus.jsonl holds no text.")
    for source in present - set(ids):
        files.delete(source)
    return ids


def _corpus_folder(workspace: Workspace, labelled: LabelledSet) -> str:
    return f"{workspace.output}/eval/{_name(labelled)}"


def _name(labelled: LabelledSet) -> str:
    return _slug(labelled.folder.name, str(labelled.folder))


def _slug(name: str, whole: str = "") -> str:
    readable = re.sub("[^a-z0-9]+", "-", name.lower())[:30].strip("-")
    return f"{readable}-{sha256(whole or name)[:16]}".lstrip("-")
