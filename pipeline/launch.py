"""Sends one call of `ingest` its way: waves, a watch, a job on a cluster, or a rehearsal of one."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from msgspec.structs import replace

from docbeam.backends.catalog.generations import GenerationClosed
from docbeam.backends.profile import Choices
from docbeam.backends.workspace import Workspace
from docbeam.pipeline import runners
from docbeam.pipeline.ingest import ingest
from docbeam.pipeline.run.progress import Progress
from docbeam.pipeline.run.report import Report
from docbeam.pipeline.run.request import Request
from docbeam.schemas.errors import UsageError
from docbeam.schemas.jobs import Source
from docbeam.schemas.text import file_name
from docbeam.transforms.sources.exclusions import excludes
from docbeam.transforms.sources.listing import Listing

if TYPE_CHECKING:
    from docbeam.pipeline.runners.submit import Submitted


class Call(NamedTuple):
    """As the user gave it. `request` has no sources yet, since resolving them asks the file system."""

    locations: Sequence[str | Path]
    manifests: Sequence[str | Path]
    output: str | Path
    choices: Choices
    request: Request
    beam_arguments: Sequence[str] = ()

    @contextmanager
    def open(self) -> Iterator[tuple[Workspace, Request]]:
        with Workspace.open(self.output, self.choices, must_exist=False) as workspace:
            sources = Listing(workspace.settings, workspace.output).sources(self.locations, self.manifests)
            # The shell turns `docs/*` into files, and a pattern still applies to their names.
            kept = [
                source
                for source in sources
                if source.kind != "file"
                or not any(excludes(pattern, file_name(source.location)) for pattern in self.request.exclude)
            ]
            if sources and not kept:
                raise UsageError("--exclude matches every file that was named.")
            yield workspace, replace(self.request, sources=kept)


def launch(call: Call, progress: bool = False) -> "Report | Submitted | None":
    """None after a rehearsal."""
    runner = runners.runner_of(call.beam_arguments)
    _refuse_mismatch(call, runner)
    if runners.is_rehearsal(call.beam_arguments):
        _rehearse(call)
        return None
    while True:
        with call.open() as (workspace, request):
            if runner == "dask":
                runners.require_shared_settings(workspace.settings)
            if request.subscription or runner in ("dataflow", "portable"):
                from docbeam.pipeline.runners.submit import submit

                return submit(workspace, request, call.beam_arguments, Progress(progress))
            if not request.watch:
                return ingest(workspace, request, call.beam_arguments, Progress(progress))
            from docbeam.pipeline.runners.watch import watch

            try:
                return watch(workspace, request, call.beam_arguments, Progress(progress))
            except GenerationClosed:
                continue  # a promotion or a rollback; the watch goes on in the generation that now serves


def _refuse_mismatch(call: Call, runner: runners.Runner) -> None:
    request, one_job = call.request, runner in ("dataflow", "portable")
    if runner == "dataflow":
        runners.require_remote(map(str, [*call.locations, *call.manifests, call.output]))
    if request.watch and one_job:
        raise UsageError("--watch runs on this machine or on Dask. On a cluster, stream with --subscription.")
    if request.subscription and runner == "dask":
        raise UsageError("The DaskRunner cannot stream. Use --watch with it, or --subscription on Dataflow.")
    if request.detach and not one_job:
        raise UsageError("--detach needs a runner that takes the whole job, such as DataflowRunner.")
    if runners.option(call.beam_arguments, "streaming") is not None and not request.subscription:
        raise UsageError("A streaming job needs --subscription projects/PROJECT/subscriptions/NAME.")
    if runner != "dataflow" and runners.option(call.beam_arguments, "dry_run") is not None:
        raise UsageError("--dry_run is Beam's option for Dataflow. For docbeam's plan, write --dry-run.")


def _rehearse(call: Call) -> None:
    from docbeam.pipeline.runners.submit import rehearse

    sources = [Source("folder", str(location).rstrip("/")) for location in call.locations]
    sources += [Source("manifest", str(manifest)) for manifest in call.manifests]
    rehearse(call.choices, str(call.output), replace(call.request, sources=sources), call.beam_arguments)
