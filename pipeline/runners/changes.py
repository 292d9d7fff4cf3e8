"""Which files of some sources have changed, and are no longer being written.

The system's file events make it prompt. Full listings make it right where there are none: on
Cloud Storage and on network disks.
"""

import time
from collections import Counter
from collections.abc import Generator, Sequence
from contextlib import suppress
from typing import NamedTuple

import watchfiles

from docbeam.backends.files import files_at, is_remote
from docbeam.backends.files.local import absolute, path_of
from docbeam.backends.files.writers import is_open_for_writing
from docbeam.schemas.jobs import DocumentRef, Source
from docbeam.schemas.settings import WatchSettings
from docbeam.transforms.sources.listing import Listing
from docbeam.transforms.sources.source_file import with_info

_TICK_SECONDS = 0.2
_IDLE_SHARE = 0.01  # of the time, at most, goes to listing
_BUSY_SHARE = 0.2  # and while files are being deleted


class Changes(NamedTuple):
    ready: list[DocumentRef]
    listing: set[str] | None  # the ids of all documents, if the sources were listed in full
    counts: Counter[str]
    some_left: bool  # since the listing before, or maybe before the watch began
    seen_leaving: bool


class Watcher:
    def __init__(self, sources: Sequence[Source], listing: Listing, settings: WatchSettings) -> None:
        self._sources, self._listing, self._settings = sources, listing, settings
        self._events = self._listen()
        self.forget()

    def forget(self) -> None:
        """Have the next call give every file again."""
        self._given: dict[str, str] = {}  # the stamp that each file had when it was last given out
        self._changing: dict[str, tuple[str, float]] = {}  # each file's stamp, and since when it has held
        self._list_at = self._listing_seconds = 0.0
        self._listed_once = False

    def next_changes(self) -> Changes:
        """Waits until there is something to do, or the sources were listed again."""
        while True:
            for location in next(self._events):
                self._notice(location)
            if time.monotonic() >= self._list_at:
                return self._list()
            if ready := self._settled():
                return Changes(ready, None, Counter(), False, False)

    def close(self) -> None:
        self._events.close()

    def _listen(self) -> Generator[set[str], None, None]:
        """The paths touched in each tick. Without events, the listings do it all."""
        local = [source for source in self._sources if not is_remote(source.location)]
        folders = {
            path_of(each.location).parent if each.kind == "file" else path_of(each.location) for each in local
        }
        tick = int(_TICK_SECONDS * 1000)
        with suppress(OSError, watchfiles._rust_notify.WatchfilesRustInternalError):
            for events in (
                watchfiles.watch(
                    *folders, watch_filter=None, debounce=tick, rust_timeout=tick, yield_on_timeout=True
                )
                if folders
                else ()
            ):
                yield {path for _, path in events}
        while True:
            time.sleep(_TICK_SECONDS)
            yield set()

    def _notice(self, location: str) -> None:
        if any(self._listing.is_output(source, location) for source in self._sources):
            return
        path = path_of(location)
        if any(self._listing.covers(source, location) for source in self._sources) and path.is_file():
            self._changing.setdefault(absolute(location), ("", 0))
        elif not path.is_file():  # deleted, or a folder that came with its files
            soon = max(self._settings.quiet_seconds, self._listing_seconds / _BUSY_SHARE)
            self._list_at = min(self._list_at, time.monotonic() + soon)

    def _list(self) -> Changes:
        started = time.monotonic()
        counts: Counter[str] = Counter()
        listing, present, whole = set(), set(), []
        for source in self._sources:
            for ref in self._listing.documents(source, counts):
                listing.add(ref.document_id)
                present.add(ref.source)
                if is_remote(ref.source) and ref.stamp:  # an object appears whole
                    if (version := f"{ref.stamp} {ref.object_type}") != self._given.get(ref.source):
                        self._given[ref.source] = version
                        whole.append(ref)
                elif not ref.stamp or ref.stamp != self._given.get(ref.source):
                    self._changing.setdefault(ref.source, ("", 0))
                    self._given.setdefault(ref.source, "")
        left = self._given.keys() - present
        for location in left:
            del self._given[location]
        self._listing_seconds = time.monotonic() - started
        pause = max(self._settings.poll_seconds, self._listing_seconds / _IDLE_SHARE)
        first, self._listed_once, self._list_at = not self._listed_once, True, time.monotonic() + pause
        return Changes(whole + self._settled(), listing, counts, first or bool(left), bool(left))

    def _settled(self) -> list[DocumentRef]:
        ready, now, quiet = [], time.monotonic(), self._settings.quiet_seconds
        for location, (stamp, since) in list(self._changing.items()):
            try:
                info = files_at(location).stat(location)
            except OSError:
                info = None
            if info and info.stamp != self._given.get(location):
                if info.stamp != stamp:
                    # A file that was last changed long ago need not be watched standing still.
                    age = time.time() - info.modified
                    since = now - quiet if not stamp and age > 10 * quiet else now
                    self._changing[location] = (info.stamp, since)
                if now - since < quiet or is_open_for_writing(location):
                    continue
                self._given[location] = info.stamp
                ready.append(with_info(self._listing.ref(info.location), info))
            del self._changing[location]
        return ready
