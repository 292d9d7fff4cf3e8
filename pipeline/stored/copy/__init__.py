"""`docbeam index copy`: the serving generation, as an index of its own. Nothing is parsed or embedded.

A pass compares one snapshot of the original with the copy, and writes the documents that differ. So the
same command resumes a copy that was cut short, and brings an earlier one up to date.
"""

import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext

from msgspec import Struct
from msgspec.structs import replace
from sqlalchemy import Connection

from docbeam.backends import artifacts, interrupt
from docbeam.backends.catalog import documents, generations, transfer
from docbeam.backends.catalog.database import Catalog, in_batches, lock_catalog, writes
from docbeam.backends.catalog.transfer import Record
from docbeam.backends.files import locate
from docbeam.backends.profile import Choices
from docbeam.backends.row_updates import update_rows
from docbeam.backends.workspace import Workspace
from docbeam.pipeline.generations import checks, cleanup, promotion
from docbeam.pipeline.run import lifecycle
from docbeam.pipeline.stored.copy.files import FileCopier
from docbeam.pipeline.stored.copy.target import COMMAND, READING, open_target, target_environment
from docbeam.schemas import sql
from docbeam.schemas.errors import DocbeamError
from docbeam.schemas.index import Generation
from docbeam.schemas.jobs import DocumentRef
from docbeam.transforms.runtime import Runtime

_DOCUMENTS_AT_ONCE, _UNITS_AT_ONCE = 500, 2000
_PASSES = 3  # at most, while an ingest keeps changing the original

Tick = Callable[[int, int], None]  # is told how many documents have been compared, and of how many


class Copied(Struct):
    output: str
    index: str
    documents: int = 0  # that the copy serves
    chunks: int = 0
    copied: int = 0  # records that were written; the others were there already
    removed: int = 0
    warnings: list[str] = []


def copy_index(origin: Workspace, to: str, choices: Choices, tick: Tick = lambda *_: None) -> Copied:
    """`choices` are for the copy."""
    serving, uid, started_at = origin.serving(), generations.uid(origin.catalog), time.time()
    with (
        _kept_from_cleaning(origin, serving, locate(to)),
        target_environment(),
        open_target(origin, serving, to, choices) as target,
    ):
        spec = target.settings.spec
        name = f"{spec.index}-{generations.uid(target.catalog)}-g{serving.id}"
        generation = replace(serving, name=name, state="building", settings=spec)
        run, result = lifecycle.run_on(target, generation), Copied(target.output, spec.index)
        summary = {"command": COMMAND, "sources": [f"from {origin.output}"], "origin": uid}
        # The run's record comes first, since it is what marks the output as this index's copy.
        with lifecycle.on_record(target, run, {}, summary, exclusive=True):
            transfer.prepare(target.catalog, generation, 0)
            generations.save_settings(target.catalog, generation.id, spec)
            for store in target.server_stores(spec).values():
                store.create(generation)
            runtime = Runtime(run, target)
            for _ in range(_PASSES):
                with origin.catalog.reading() as db:
                    revision = generations.revision(db, serving.id)
                    _Pass(origin, db, runtime, result, tick).run()
                if revision == generations.revision(origin.catalog, serving.id):
                    break
            with origin.catalog.reading() as db:
                transfer.copy_history(target.catalog, db, started_at)
            _finish(runtime, result)
        return result


def _kept_from_cleaning(origin: Workspace, serving: Generation, to: str) -> AbstractContextManager[object]:
    """Put a run on the original's record, so that `index clean` deletes no picture meanwhile."""
    return (
        nullcontext()
        if origin.is_read_only
        else lifecycle.on_record(
            origin, lifecycle.run_on(origin, serving), {}, {"command": READING, "sources": [to]}
        )
    )


class _Pass:
    def __init__(
        self, origin: Workspace, db: Connection, runtime: Runtime, result: Copied, tick: Tick
    ) -> None:
        self._db, self._runtime, self._result, self._tick = db, runtime, result, tick
        self._target, self._generation = runtime.workspace, runtime.run.generation
        self._files = FileCopier(origin, self._target, self._generation.id)

    def run(self) -> None:
        db, catalog, number = self._db, self._target.catalog, self._generation.id
        if number not in {each.id for each in generations.every(db) if each.state != "dropping"}:
            raise generations.GenerationClosed
        transfer.prepare(catalog, self._generation, transfer.last_token(db, number))
        compared, total = 0, documents.totals(db, number)["documents"]
        for ids in _pages(db, number):
            wanted = transfer.records(db, number, ids, self._files.relocate)
            present = transfer.records(catalog, number, ids)
            differing = [
                each for name, each in wanted.items() if not (name in present and each.is_same(present[name]))
            ]
            compared += len(wanted) - len(differing)
            for batch in in_batches(differing, _DOCUMENTS_AT_ONCE, _UNITS_AT_ONCE, lambda each: each.units):
                interrupt.check()
                self._copy(batch, present)
                self._tick(compared := compared + len(batch), total)
        self._remove_erased()
        after = 0
        while page := transfer.upload_page(db, after):
            for row in page:
                self._files.copy_upload(row["ref"]["source"])
            transfer.write_uploads(catalog, page, self._files.relocate)
            after = page[-1]["number"]

    def _copy(self, batch: list[Record], present: dict[str, Record]) -> None:
        """Files, then the catalog, then the stores: what a kill leaves undone, the catalog shows."""
        number, run_id = self._generation.id, self._runtime.run.id
        rows = transfer.read(self._db, number, batch, self._files.relocate)
        assets = [
            artifacts.asset_folder(row["document_id"], row["content_hash"], row["parse_fingerprint"])
            for row in rows[sql.documents]
            if row["assets"]
        ]
        self._files.copy_documents(batch, assets)
        # With no job left there would be no record that an older version is dead.
        unborn = [
            present[each.document_id].job for each in batch if not each.job and each.document_id in present
        ]
        self._remove([job.ref for job in unborn if job])
        transfer.write(self._target.catalog, number, run_id, batch, rows, present.keys())
        update_rows(self._target, self._generation, [each.document_id for each in batch])
        if present:
            self._runtime.committer.recover()
        self._result.copied += len(batch)

    def _remove_erased(self) -> None:
        """Remove the documents that the original has no record of any more."""
        catalog, number = self._target.catalog, self._generation.id
        for ids in _pages(catalog, number):
            erased = sorted(set(ids) - transfer.known(self._db, number, ids))
            known = (each.job for each in transfer.records(catalog, number, erased).values())
            self._remove([job.ref for job in known if job and job.state != "removed"])

    def _remove(self, refs: list[DocumentRef]) -> None:
        self._result.removed += len(self._runtime.committer.remove(refs))


def _pages(catalog: Catalog | Connection, generation: int) -> Iterator[list[str]]:
    after = ""
    while ids := transfer.ids_after(catalog, generation, after):
        yield ids
        after = ids[-1]


def _finish(runtime: Runtime, result: Copied) -> None:
    """Check the stores against the catalog, and only then let the copy serve."""
    target, generation = runtime.workspace, runtime.run.generation
    update_rows(target, generation)
    lifecycle.wind_down(runtime)
    if problems := checks.store_problems(target, generation):
        raise DocbeamError(f"The copy failed its checks; copy to a new folder. {problems[0]}")
    writes(_serve)(target.catalog, generation.id)
    result.warnings = promotion.point_aliases(target)
    for other in generations.every(target.catalog):
        if other.id != generation.id:  # the original has been rebuilt since an earlier copy
            cleanup.drop(target, other.id)
    lifecycle.write_run_config(target, runtime.run, {})
    totals = documents.totals(target.catalog, generation.id)
    result.documents, result.chunks = totals["documents"], totals["chunks"]


def _serve(db: Connection, generation: int) -> None:
    lock_catalog(db)
    if (serving := generations.serving(db)) is None or serving.id != generation:
        generations.switch(db, generation)
