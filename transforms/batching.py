"""What every stage is built on: a plain function over batches, run as a Beam transform."""

import time
from collections.abc import Callable, Iterable, Iterator
from typing import Any, ClassVar, NamedTuple

import apache_beam as beam
from apache_beam.metrics import Metrics
from apache_beam.transforms.window import GlobalWindows

from docbeam.backends.catalog.generations import GenerationClosed
from docbeam.schemas.errors import DocbeamError
from docbeam.schemas.jobs import Outcome, Run
from docbeam.transforms.counters import EMBEDDED, METADATA_CHANGED, USAGE
from docbeam.transforms.runtime import Runtime

METRICS = "docbeam"  # the namespace of the Beam counters

_SAVE_SECONDS = 10

BatchFunction = Callable[[Runtime, list[Any]], Iterable[Any]]


class Batching(NamedTuple):
    max_size: int = 1
    element_size: Callable[[Any], int] = lambda _: 1
    max_seconds: float = 60  # to fill a batch


class _InBatches(beam.DoFn):
    """Gives a function its elements in batches. An `Outcome` goes straight through."""

    def __init__(
        self,
        run: Run,
        function: BatchFunction,
        batching: Batching,
        if_closed: BatchFunction | None,
        saves_counts: bool,
    ) -> None:
        self._run, self._function, self._batching = run, function, batching
        self._if_closed, self._saves_counts = if_closed, saves_counts

    def setup(self) -> None:
        self._runtime = Runtime.attach(self._run)
        self._saved_at = time.monotonic()

    def start_bundle(self) -> None:
        self._batch: list[Any] = []
        self._size = 0

    def process(self, element: Any) -> Iterator[Any]:
        if isinstance(element, Outcome):
            yield element
            return
        if not self._batch:
            self._deadline = time.monotonic() + self._batching.max_seconds
        self._batch.append(element)
        self._size += self._batching.element_size(element)
        if self._size >= self._batching.max_size or time.monotonic() > self._deadline:
            yield from self._flush()
            if time.monotonic() - self._saved_at > _SAVE_SECONDS:
                self._save_counts()

    def finish_bundle(self) -> Iterator[Any]:
        yield from map(GlobalWindows.windowed_value, self._flush())
        self._save_counts()

    def teardown(self) -> None:
        self.__dict__.pop("_runtime", None)

    def _flush(self) -> Iterator[Any]:
        batch = self._batch
        self.start_bundle()
        if not batch:
            return
        try:
            with self._runtime.leases.working():
                for result in self._results(batch):
                    if isinstance(result, Outcome):
                        Metrics.counter(METRICS, f"documents_{result.status}").inc()
                    yield result
        except (DocbeamError, OSError) as error:
            self._runtime.fault = error
            raise

    def _results(self, batch: list[Any]) -> Iterator[Any]:
        try:
            yield from self._function(self._runtime, batch)
        except GenerationClosed:
            if not self._if_closed:
                raise
            yield from self._if_closed(self._runtime, batch)

    def _save_counts(self) -> None:
        if self._saves_counts:
            self._saved_at = time.monotonic()
            for name, amount in self._runtime.counters.save().items():
                if name in (EMBEDDED, METADATA_CHANGED) or name.startswith(USAGE):
                    Metrics.counter(METRICS, name.removeprefix(USAGE)).inc(int(amount))


class BatchStage(beam.PTransform):
    takes: ClassVar[Any] = Any  # Beam's type hints
    gives: ClassVar[Any] = Any
    batching: ClassVar[Batching] = Batching()
    saves_counts: ClassVar[bool] = False  # for the stages before it too, which spares the catalog

    def __init__(self, run: Run) -> None:
        if not isinstance(run, Run):
            raise TypeError(f"{type(self).__name__} takes the run that `docbeam.open_run` gives.")
        super().__init__()
        self.run = run

    @staticmethod
    def process_batch(runtime: Runtime, batch: list[Any], /) -> Iterable[Any]:
        raise NotImplementedError

    def function(self) -> BatchFunction:
        """Return what is called with each batch. It is pickled, so it must not refer to the transform."""
        return self.process_batch

    def if_closed(self) -> BatchFunction | None:
        """Return what takes a batch over when the run's generation no longer accepts commits."""
        return None

    def expand(self, elements: Any) -> Any:
        return self.in_batches(elements, self.function(), self.takes, self.gives)

    def in_batches(
        self, elements: Any, function: BatchFunction, takes: Any, gives: Any, label: str = "InBatches"
    ) -> Any:
        batches = _InBatches(self.run, function, self.batching, self.if_closed(), self.saves_counts)
        return unwindowed(elements) | label >> beam.ParDo(batches).with_input_types(takes).with_output_types(
            gives
        )


def unwindowed(elements: Any) -> Any:
    """A document belongs to no window, so no window's edge can divide it."""
    if isinstance(elements.windowing.windowfn, GlobalWindows):
        return elements
    return elements | beam.WindowInto(GlobalWindows())
