"""A listing's link to the catalog."""

import time
from collections.abc import Collection, Mapping, Sequence

from docbeam.backends.catalog import listing_rules
from docbeam.backends.catalog.database import Catalog
from docbeam.transforms.sources.listing import ListingRecords

_FRESH_SECONDS = 1.0


class RunRecords(ListingRecords):
    def __init__(self, catalog: Catalog, run_id: str) -> None:
        self._catalog, self._run_id = catalog, run_id
        self._exclusions: Mapping[str, Sequence[str]] = {}
        self._stale_at = 0.0
        self._written: set[int] = set()

    def exclusions(self) -> Mapping[str, Sequence[str]]:
        """A watch or a stream picks up those that another command adds."""
        if time.monotonic() >= self._stale_at:
            self._exclusions = listing_rules.load_exclusions(self._catalog)
            self._stale_at = time.monotonic() + _FRESH_SECONDS
        return self._exclusions

    def served(self, locations: Collection[str]) -> set[str]:
        return listing_rules.served_files(self._catalog, locations)

    def add_passed_over(self, files: Sequence[tuple[str, str]]) -> None:
        if (page := hash(tuple(files))) not in self._written:  # a watch lists the same files again and again
            listing_rules.add_passed_over(self._catalog, self._run_id, files)
            self._written.add(page)


class DryRunRecords(ListingRecords):
    """Writes nothing, so the changes to the exclusions are made in memory."""

    def __init__(
        self, catalog: Catalog | None, cleared: Collection[str], added: Mapping[str, Sequence[str]]
    ) -> None:
        self._catalog = catalog
        stored = listing_rules.load_exclusions(catalog) if catalog else {}
        kept = {folder: patterns for folder, patterns in stored.items() if folder not in cleared}
        self._exclusions = kept | {folder: [*kept.get(folder, ()), *added[folder]] for folder in added}

    def exclusions(self) -> Mapping[str, Sequence[str]]:
        return self._exclusions

    def served(self, locations: Collection[str]) -> set[str]:
        return listing_rules.served_files(self._catalog, locations) if self._catalog else set()
