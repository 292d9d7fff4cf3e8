"""What a built-in enricher is given beside its document."""

from collections.abc import Callable
from typing import NamedTuple

from docbeam.schemas.jobs import ChunkSet
from docbeam.schemas.settings import Settings
from docbeam.transforms.calls import Calls
from docbeam.transforms.counters import Counters
from docbeam.transforms.step import Step


class EnrichContext(NamedTuple):
    settings: Settings
    calls: Calls
    counters: Counters
    read_asset: Callable[[ChunkSet, str], bytes | None]  # by its path in the document's asset folder
    rewrite: Step[Callable[[str], str]] | None  # for text that comes from anywhere but the document's text
