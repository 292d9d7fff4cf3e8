"""A run as one Beam job: on Dataflow or another cluster, or a local stream from Pub/Sub."""

import logging
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from apache_beam.options.pipeline_options import (
    DebugOptions,
    GoogleCloudOptions,
    PipelineOptions,
    SetupOptions,
    StandardOptions,
    WorkerOptions,
)
from apache_beam.options.pipeline_options_validator import PipelineOptionsValidator
from apache_beam.runners.runner import PipelineState
from msgspec import Struct

from docbeam.backends.catalog import runs
from docbeam.backends.profile import Choices
from docbeam.backends.workspace import Workspace
from docbeam.pipeline import graph, ingest, runners
from docbeam.pipeline.run.progress import Progress
from docbeam.pipeline.run.report import Report
from docbeam.pipeline.run.request import Request
from docbeam.pipeline.runners import images, preflight
from docbeam.schemas.errors import DocbeamError, UsageError
from docbeam.schemas.index import Generation, ModelIdentity
from docbeam.schemas.jobs import Mode, Run
from docbeam.schemas.settings import Settings
from docbeam.transforms.counters import EMBEDDED
from docbeam.transforms.plugins import chosen_plugins
from docbeam.transforms.runtime import Runtime

_POLL_SECONDS = 5.0

log = logging.getLogger(__name__)


class Submitted(Struct):
    """A job that goes on without this process."""

    run_id: str
    job_id: str | None


def submit(
    workspace: Workspace, request: Request, beam_arguments: Sequence[str], progress: Progress
) -> Report | Submitted:
    started_at, runner = time.time(), runners.runner_of(beam_arguments)
    request.validate(workspace)
    _refuse_unfit(workspace.settings, workspace.output, request, runner)
    plugins = chosen_plugins(workspace.choices, workspace.settings.plugins)
    if runner == "dataflow":
        for problem in preflight.dataflow_problems(workspace.settings, plugins, beam_arguments):
            raise UsageError(problem)
        images.require_same_versions(runners.option(beam_arguments, "sdk_container_image"), ask_registry=True)
    if runner == "local":
        preflight.check_this_machine(workspace.settings, plugins)
    else:
        preflight.require_picklable(plugins)
    run = ingest.begin(workspace, request, _mode(request))
    with ingest.running(workspace, run, request) as runtime:
        with _options(run, request, beam_arguments) as options:
            result = _launch(run, request, options)
        if runner == "local":
            _stream_until_stopped(runtime, result)
            return ingest.conclude(runtime, request, started_at)
        runs.set_state(runtime.workspace.catalog, run.id, "detached")  # from here on it outlives this process
        job_id = result.job_id() if getattr(result, "has_job", False) else None
        # A Flex Template's launcher only writes the job out, for the service to start.
        if request.detach or runners.option(beam_arguments, "template_location"):
            return Submitted(run.id, job_id)
        log.info("Job %s is submitted. Ctrl-C leaves it running, for `docbeam finish` to end.", job_id)
        _follow(runtime, result, progress)
        runs.set_state(runtime.workspace.catalog, run.id, "running")
        if result.state not in (PipelineState.DONE, PipelineState.DRAINED) and not request.subscription:
            raise DocbeamError(f"The job ended as {result.state}; see its log. The same command resumes it.")
        return ingest.conclude(runtime, request, started_at)


def rehearse(choices: Choices, output: str, request: Request, beam_arguments: Sequence[str]) -> Any:
    """Build the Dataflow job and give Beam's result, contacting nothing: not even the catalog."""
    settings, plugins = choices.over({}), chosen_plugins(choices)
    _refuse_unfit(settings, output, request, "dataflow")
    preflight.require_picklable(plugins)
    images.require_same_versions(runners.option(beam_arguments, "sdk_container_image"), ask_registry=False)
    for problem in preflight.dataflow_problems(settings, plugins, beam_arguments):
        log.warning("A real submission would be refused. %s", problem)
    unknown = Generation(
        0, settings.index, "serving", ModelIdentity(settings.embed.model, "", 0), settings, 0
    )
    run = Run("rehearsal", output, settings, unknown, _mode(request), plugins=plugins)
    with _options(run, request, beam_arguments) as options:
        # Without a good one, Beam would go and create a bucket, dry run or not.
        if PipelineOptionsValidator(options, None).validate_gcs_path(
            options.view_as(GoogleCloudOptions), "temp_location"
        ):
            raise UsageError("Give --temp_location gs://BUCKET/FOLDER, with a valid bucket name.")
        return _launch(run, request, options)


def _refuse_unfit(settings: Settings, output: str, request: Request, runner: runners.Runner) -> None:
    if runner == "dataflow":
        runners.require_remote([output, *(source.location for source in request.sources)])
    if runner != "local":
        runners.require_shared_settings(settings)
    if runner == "dataflow" or request.subscription:
        runners.require_extra("apitools", "gcp", "Pub/Sub" if runner == "local" else "Dataflow")


def _mode(request: Request) -> Mode:
    return "stream" if request.subscription else "job"


@contextmanager
def _options(run: Run, request: Request, beam_arguments: Sequence[str]) -> Iterator[PipelineOptions]:
    options, runner = PipelineOptions(list(beam_arguments)), runners.runner_of(beam_arguments)
    options.view_as(StandardOptions).streaming = bool(request.subscription)
    if runner == "local":
        options.view_as(StandardOptions).runner = "BundleBasedDirectRunner"  # the one that streams
    setup = options.view_as(SetupOptions)
    setup.save_main_session = False
    with tempfile.TemporaryDirectory(prefix="docbeam-") as folder:
        if runner == "dataflow":
            # One process a machine, and so one copy of the model and one thread a core.
            options.view_as(DebugOptions).add_experiment("no_use_multiple_sdk_containers")
            if not options.view_as(WorkerOptions).sdk_container_image:
                from docbeam.pipeline.runners.wheel import pack

                extras = {"gcp", *run.settings.stores}
                setup.extra_packages = [*(setup.extra_packages or []), str(pack(Path(folder), extras))]
        yield options


def _launch(run: Run, request: Request, options: PipelineOptions) -> Any:
    try:
        pipeline = graph.job_pipeline(run, request, None, options)
    except ValueError as error:
        raise UsageError(str(error)) from None
    try:
        return pipeline.run()
    except DocbeamError:
        raise
    except Exception as error:
        raise DocbeamError(f"The job could not be submitted: {error}") from error


def _follow(runtime: Runtime, result: Any, progress: Progress) -> None:
    """The runner says when the job is over, and the catalog how far it is."""
    with progress:
        while not PipelineState.is_terminal(result.state):
            statuses = runs.statuses(runtime.workspace.catalog, runtime.run.id)
            embedded = int(runs.counters(runtime.workspace.catalog, runtime.run.id).get(EMBEDDED, 0))
            total = sum(statuses.values())
            progress.show(total - statuses.get("pending", 0), total, embedded)
            time.sleep(_POLL_SECONDS)


def _stream_until_stopped(runtime: Runtime, result: Any) -> None:
    log.info("Listening. Ctrl-C stops.")
    try:
        with runtime.unwrapped_faults():
            result.wait_until_finish()
    except KeyboardInterrupt:
        result.cancel()
