"""The narrow protocol of a search store. Replacing, resuming and generations are written above it.

Every method may be called from several threads and repeated without harm. A fault that may pass
is `Unavailable`, after a few quick retries; any other is a `DocbeamError` that says what to mend.
"""

from collections.abc import Collection, Sequence
from typing import Protocol

from docbeam.schemas.index import Generation, Match, SearchUnit, Sweep, TagFilter, TermStatistics


class SearchIndex(Protocol):
    """The reading half. Matches come best first, and may belong to versions that are not committed."""

    def refresh(self, generation: Generation, revision: int) -> None:
        """Let searches see what other processes wrote before the catalog reached this revision."""

    def keyword_search(
        self,
        generation: Generation,
        text: str,
        limit: int,
        documents: Collection[str] | None = None,
        tags: TagFilter | None = None,
    ) -> list[Match]:
        """BM25 over `terms.terms`. `documents` and `tags` narrow the search before `limit` applies."""

    def term_statistics(self, generation: Generation, terms: Sequence[str]) -> TermStatistics:
        """Count the units, and give the terms' IDFs. Both may be estimates."""

    def vector_search(
        self,
        generation: Generation,
        vector: bytes,
        limit: int,
        documents: Collection[str] | None = None,
        tags: TagFilter | None = None,
    ) -> list[Match]:
        """Scored by cosine."""

    def count(self, generation: Generation) -> int:
        """Units of every kind and version; 0 if the generation was never created."""

    def drop(self, generation: Generation) -> None: ...

    def purge(self, generation: Generation) -> None:
        """Take deleted units off the disk, as far as the store allows."""


class SearchStore(SearchIndex, Protocol):
    """A store that attempts write to before they commit."""

    def check(self, dimension: int) -> None:
        """Raise unless the store is reachable and can hold such vectors."""

    def create(self, generation: Generation) -> None: ...

    def write(self, generation: Generation, units: Sequence[SearchUnit]) -> None:
        """Add or overwrite the units by key. This object's searches see them at once.

        A generation in an earlier layout first gets the fields that it lacks.
        """

    def sweep(self, generation: Generation, sweeps: Sequence[Sweep]) -> None:
        """Delete the units that the sweeps cover. This object's searches miss them at once."""

    def checkpoint(self, generation: Generation) -> str | None:
        """Return the id that was last given to `set_checkpoint`."""

    def set_checkpoint(self, generation: Generation, checkpoint_id: str) -> None: ...

    def alias_target(self, alias: str) -> str | None:
        """The name of the generation that the alias points to."""

    def point_alias(self, generation: Generation) -> None:
        """Move `generation.alias` here in one step."""

    def close(self) -> None: ...
