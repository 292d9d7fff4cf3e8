"""Builds each stage's parts for a run, once in each process. Only transforms and drivers see all of them."""

import threading
import weakref
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from msgspec.structs import replace

from docbeam.backends import artifacts
from docbeam.backends.workspace import Workspace
from docbeam.schemas.jobs import Run
from docbeam.transforms.calls import Calls
from docbeam.transforms.commit.committer import Committer
from docbeam.transforms.commit.leases import LeaseKeeper
from docbeam.transforms.counters import Counters
from docbeam.transforms.embed import ChunkEmbedder
from docbeam.transforms.enrich.context import EnrichContext
from docbeam.transforms.parse.page_stages import PageStages
from docbeam.transforms.parse.parser import Parser
from docbeam.transforms.parse.read import DocumentReader
from docbeam.transforms.plugins import require_named
from docbeam.transforms.sources.listing import Listing
from docbeam.transforms.sources.plan import Planner
from docbeam.transforms.sources.records import RunRecords
from docbeam.transforms.steps import Steps

_runtimes: weakref.WeakValueDictionary[str, "Runtime"] = weakref.WeakValueDictionary()
_latest: deque["Runtime"] = deque(maxlen=1)  # some runners tear every stage down between bundles
_attaching = threading.Lock()


class Runtime:
    def __init__(self, run: Run, workspace: Workspace, counters: Counters | None = None) -> None:
        catalog, settings = workspace.catalog, run.settings
        catalog.outage_seconds = settings.jobs.outage_seconds
        self.run, self.workspace = run, workspace
        self.counters = counters = counters or Counters(catalog, run.id)
        self.steps = steps = Steps(settings, run.plugins)
        parser, calls = Parser(run, steps, workspace), Calls(run, catalog, counters)
        self.listing = Listing(settings, run.output, RunRecords(catalog, run.id))
        self.planner = Planner(run, steps, workspace, counters)
        self.committer = Committer(run, workspace, counters)
        self.reader = DocumentReader(run, steps, catalog, parser, self.committer, counters)
        self.page_stages = PageStages(steps, parser, calls, counters)
        self.enriching = EnrichContext(
            settings, calls, counters, partial(artifacts.read_asset, workspace), steps.rewrite
        )
        self.embedder = ChunkEmbedder(run, catalog, counters)
        self.leases = LeaseKeeper(run, catalog)
        self.successor: Runtime | None = None  # of a stream, once another generation serves
        self.fault: Exception | None = None  # what a stage raised, before Beam reworded it
        _runtimes.setdefault(run.id, self)

    @classmethod
    def attach(cls, run: Run) -> "Runtime":
        """Return the run's one runtime in this process: the driver's, if it is here."""
        with _attaching:
            if (runtime := _runtimes.get(run.id)) is None:
                runtime = cls(run, Workspace(run.output, run.settings))
                weakref.finalize(runtime, runtime.workspace.close)  # once a later run has taken its place
                _latest.append(runtime)
            return runtime

    def follow_serving(self) -> "Runtime":
        """Return a runtime for the generation that serves now, with that generation's spec."""
        serving = self.workspace.serving()
        if self.successor is None or self.successor.run.generation != serving:
            require_named(serving.settings.plugins, self.run.plugins)
            settings = replace(
                self.run.settings.with_spec(serving.settings), plugins=self.run.settings.plugins
            )
            self.successor = Runtime(
                replace(self.run, generation=serving, settings=settings), self.workspace, self.counters
            )
        return self.successor

    @contextmanager
    def unwrapped_faults(self) -> Iterator[None]:
        """Raise a stage's own exception from a pipeline that runs in this process."""
        try:
            yield
        except Exception as error:
            raise self.fault or error from None
