"""`docbeam move`: records that a corpus lies somewhere else. It moves no file, and embeds nothing."""

import os
from collections.abc import Iterator
from functools import partial

from msgspec import Struct
from msgspec.structs import replace
from sqlalchemy import Connection

from docbeam.backends import artifacts, interrupt
from docbeam.backends.catalog import generations, listing_rules, moves, sources
from docbeam.backends.catalog.database import Catalog, in_pages, lock_catalog, read_pages, writes
from docbeam.backends.catalog.moves import Place
from docbeam.backends.files import is_remote, locate
from docbeam.backends.files.paths import location_of, path_key, plain_path, real_path
from docbeam.backends.files.uploaded import upload_id
from docbeam.backends.row_updates import try_to_update_rows
from docbeam.backends.workspace import Workspace
from docbeam.pipeline.run import history, lifecycle
from docbeam.schemas.errors import UsageError
from docbeam.schemas.jobs import DocumentRef, Source
from docbeam.transforms.pools import io_pool
from docbeam.transforms.sources.exclusions import folder_of, patterns_within
from docbeam.transforms.sources.source_file import may_exist

_LOOKED_FOR = 100  # files, at the new place


class Moved(Struct):
    documents: int = 0
    looked_for: int = 0
    found: int = 0  # of those, at the new place
    duplicates: int = 0  # that an ingest of the new place has already indexed again


class _Move:
    def __init__(self, old: str, new: str) -> None:
        self.old, self.new = (locate(each).rstrip("/") for each in (old, new))
        if not (old and new and self.old and self.new) or self.old == self.new:
            raise UsageError("Give two different places, neither of them `/`.")
        self._old_paths = list(dict.fromkeys([plain_path(self.old), real_path(self.old)]))

    def location(self, location: str, real: str = "") -> str:
        """Return where a file or a folder lies now. `real` is its path with links resolved, as it was."""
        for path in (plain_path(location), real):
            for old in self._old_paths:
                if f"{path}/".startswith(f"{old}/") and not self._is_already_moved(path):
                    return location_of(plain_path(self.new) + path.removeprefix(old))
        return location

    def _is_already_moved(self, path: str) -> bool:
        """Only where the new place is within the old one."""
        new = plain_path(self.new)
        return f"{path}/".startswith(f"{new}/") and any(new.startswith(f"{old}/") for old in self._old_paths)

    def ref(self, ref: DocumentRef, real_key: bytes) -> DocumentRef:
        if upload_id(ref.source):
            return ref  # it moves with the output
        real = os.fsdecode(real_key)
        is_whole = real.rpartition("/")[2] == plain_path(ref.source).rpartition("/")[2]
        source = self.location(ref.source, real if is_whole else "")
        if is_remote(self.new) and source != ref.source and not is_remote(source):
            return ref  # its name is not UTF-8, which no object's can be
        return replace(ref, source=source, manifest=ref.manifest and self.location(ref.manifest))


def move(workspace: Workspace, old: str, new: str) -> Moved:
    """The catalog changes last and in one transaction, so a move that was cut short is simply run again."""
    plan, catalog = _Move(old, new), workspace.catalog
    if next(_affected(catalog, plan), None) is None:
        raise UsageError(
            f"The index has no document under {plan.old}. `docbeam status --documents` shows where they lie."
        )
    run, result = lifecycle.run_on(workspace, workspace.serving()), Moved()
    summary = {"command": "move", **history.named_documents([plan.old, plan.new])}
    with lifecycle.running(workspace, run, {}, summary, exclusive=True):
        for page in in_pages(_affected(catalog, plan)):
            interrupt.check()
            _prepare(workspace, plan, page, result)
        writes(_save)(catalog, plan)
        for generation in generations.every(catalog):
            if generation.state != "dropping":
                try_to_update_rows(workspace, generation)
    return result


def _affected(catalog: Catalog | Connection, plan: _Move) -> Iterator[Place]:
    every = read_pages(partial(moves.places, catalog))
    return (place for place in every if plan.ref(place.ref, place.real_key) != place.ref)


def _prepare(workspace: Workspace, plan: _Move, page: list[Place], result: Moved) -> None:
    """Count a page of documents, and put their new sources into their stage files."""
    new = {
        place.document_id: plan.ref(place.ref, place.real_key).source for place in page if not place.removed
    }
    result.documents += len(new)
    files = [source for source in new.values() if not DocumentRef("", source).is_row]
    tried = files[: _LOOKED_FOR - result.looked_for]
    result.looked_for += len(tried)
    result.found += sum(io_pool().map(may_exist, tried))
    folders: dict[str, str] = {}
    with workspace.catalog.reading() as db:
        there = sources.of_files(db, {path_key(real_path(source, folders)) for source in files})
    result.duplicates += sum(not each.removed for name, each in there.items() if name not in new)
    set_source = partial(artifacts.set_source, workspace, artifacts.folders_in_use(workspace))
    # Side by side on a disk too, where replacing a file waits for its blocks to be written.
    list(io_pool().map(set_source, new, new.values()))


def _save(db: Connection, plan: _Move) -> None:
    lock_catalog(db)
    for page in in_pages(_affected(db, plan)):
        moves.save(db, page, plan.ref)
    for generation in generations.every(db):
        if (root := generation.settings.root) and plan.location(root) != root:
            generations.save_settings(
                db, generation.id, replace(generation.settings, root=plan.location(root))
            )
    _move_exclusions(db, plan)


def _move_exclusions(db: Connection, plan: _Move) -> None:
    """What was excluded stays so, also by the pattern of a folder above the one that moved."""
    old, new = (folder_of(Source("folder", place)) for place in (plan.old, plan.new))
    left, added = [], dict[str, list[str]]()
    for folder, patterns in listing_rules.load_exclusions(db).items():
        if (moved := plan.location(folder)) != folder:
            left.append(folder)
            added.setdefault(folder_of(Source("folder", moved)), []).extend(patterns)
        elif old.startswith(f"{folder}/"):
            added.setdefault(new, []).extend(patterns_within(patterns, old.removeprefix(f"{folder}/")))
    listing_rules.change_exclusions(db, left, added)
