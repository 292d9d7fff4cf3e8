"""The Python API for indexing. `docbeam` exports these names."""

import logging
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from docbeam.backends.profile import Choices
from docbeam.backends.workspace import DEFAULT_OUTPUT, Workspace
from docbeam.pipeline import ingest as ingesting
from docbeam.pipeline.launch import Call, launch
from docbeam.pipeline.metadata import change_metadata
from docbeam.pipeline.parsing import Parsed, parse_sources
from docbeam.pipeline.run import history, lifecycle
from docbeam.pipeline.run.report import Report
from docbeam.pipeline.run.request import Request
from docbeam.schemas.errors import UsageError
from docbeam.schemas.jobs import ROW, Run, Source
from docbeam.schemas.settings import Stage

Location = str | Path

# Without its gcp extra, Beam warns of this as it loads. docbeam has no use for BigQuery.
logging.getLogger().addFilter(lambda record: not str(record.msg).startswith("apitools not found"))


def ingest(
    *sources: Location,
    output: Location = DEFAULT_OUTPUT,
    profile: Location | None = None,
    settings: Mapping[str, Any] | None = None,
    manifest: Location | None = None,
    only: str | None = None,
    prune: bool = False,
    yes: bool = False,
    rebuild: bool = False,
    force: Stage | None = None,
    watch: bool = False,
    beam_arguments: Sequence[str] = (),
    progress: bool = False,
    exclude: str | Sequence[str] = (),
    clear_excludes: bool = False,
    no_promote: bool = False,
    retry_failed: bool = False,
) -> Report:
    """As `docbeam ingest`. `settings` takes the keys of `--set`, such as `{"chunk.size": 800}`."""
    request = Request(
        only=[only] if only else [],
        prune=prune,
        confirmed=yes,
        rebuild=rebuild,
        force=force,
        watch=watch,
        exclude=[exclude] if isinstance(exclude, str) else list(exclude),
        clear_excludes=clear_excludes,
        no_promote=no_promote,
        retry_failed=retry_failed,
    )
    manifests = [manifest] if manifest else []
    report = launch(
        Call(sources, manifests, output, Choices(profile, settings), request, beam_arguments), progress
    )
    if not isinstance(report, Report):
        raise UsageError("These Beam options only build a job, which gives no report. Use `docbeam ingest`.")
    return report


def remove(*document_ids: str, output: Location = DEFAULT_OUTPUT) -> None:
    """As `docbeam remove`."""
    with Workspace.open(output) as workspace:
        ingesting.remove(workspace, document_ids)


def set_metadata(
    document: str, metadata: Mapping[str, Any], *, replace: bool = False, output: Location = DEFAULT_OUTPUT
) -> dict[str, Any]:
    """Change these keys of a document's own metadata, and return all of it. A value of None removes its key.

    With `replace`, the other keys go too.
    """
    with Workspace.open(output) as workspace:
        return change_metadata(workspace, document, metadata, merge=not replace)


def parse(
    *sources: Location,
    to: Location | None = None,
    profile: Location | None = None,
    settings: Mapping[str, Any] | None = None,
) -> Iterator[Parsed]:
    """As `docbeam parse`. Each result has a `document` and its `chunks`, or else an `error`."""
    folder = Path(to).absolute() if to else None
    return parse_sources(sources, Choices(profile, settings), folder)


@contextmanager
def open_run(
    output: Location = DEFAULT_OUTPUT,
    *,
    profile: Location | None = None,
    settings: Mapping[str, Any] | None = None,
    steps: Mapping[str, object] | None = None,
    prune: str | None = None,
    yes: bool = False,
) -> Iterator[Run]:
    """Open a run for the stages in a pipeline of your own. Leaving the block writes `FINAL_REPORT.json`.

    `steps` gives a version for each step of yours, by name. `prune` names a collection of rows, and removes
    those that the pipeline did not give; `yes` confirms that this may be a large share.
    """
    started_at = time.time()
    request = Request(
        [Source("manifest", f"{ROW}{prune}")] if prune else [], prune=bool(prune), confirmed=yes
    )
    with Workspace.open(output, Choices(profile, settings, steps), must_exist=False) as workspace:
        run = ingesting.begin(workspace, request, "plain")
        with lifecycle.running(workspace, run, {}, history.of_request(workspace, request)) as runtime:
            yield run
            ingesting.conclude(runtime, request, started_at)
