"""Decides which documents need work, from their sources' versions alone: no file is opened."""

from collections.abc import Sequence
from typing import Literal

from msgspec.structs import replace
from sqlalchemy import Connection

from docbeam.backends import artifacts
from docbeam.backends.catalog import jobs, runs
from docbeam.backends.catalog.database import writes
from docbeam.backends.catalog.jobs import Job
from docbeam.backends.row_updates import try_to_update_rows
from docbeam.backends.workspace import Workspace
from docbeam.schemas.errors import ErrorCode
from docbeam.schemas.jobs import ROW, DocumentRef, Outcome, Run
from docbeam.transforms.counters import METADATA_CHANGED, Counters
from docbeam.transforms.identity import document_id
from docbeam.transforms.sources import resolve
from docbeam.transforms.sources.resolve import Resolved
from docbeam.transforms.steps import Steps

Verdict = Literal["new", "changed", "retry", "settings", "unchanged", "failed"]


class Planner:
    def __init__(self, run: Run, steps: Steps, workspace: Workspace, counters: Counters) -> None:
        self._run, self._steps, self._workspace, self._counters = run, steps, workspace, counters

    def plan(self, refs: Sequence[DocumentRef]) -> list[DocumentRef]:
        """Put the documents on the run's list, apply their metadata, and return those that need work."""
        with self._counters.timed("plan"):
            resolved = self._resolve(refs)
            accepted = writes(self._enlist)(self._workspace.catalog, resolved)
            self._spread_metadata([each for each, _ in accepted])
        pending = {outcome.document_id: each.ref for each, outcome in accepted if outcome.status == "pending"}
        return list(pending.values())

    def register(self, refs: Sequence[DocumentRef]) -> list[DocumentRef]:
        """Resolve the references that did not come through `plan`, and apply their metadata."""
        ready = [ref for ref in refs if ref.copy_from or (ref.resolved and not ref.extra)]
        if len(ready) == len(refs):
            return ready
        resolved = self._resolve(
            [ref for ref in refs if not ref.copy_from and (ref.extra or not ref.resolved)]
        )
        writes(resolve.save)(self._workspace.catalog, resolved)
        self._spread_metadata(resolved)
        return ready + [each.ref for each in resolved]

    def _resolve(self, refs: Sequence[DocumentRef]) -> list[Resolved]:
        return resolve.resolve(self._workspace.catalog, refs, self._run.settings.root, self._run.output)

    def _enlist(self, db: Connection, resolved: Sequence[Resolved]) -> list[tuple[Resolved, Outcome]]:
        """Return the references that hold their ids. Any other fails as a duplicate, and changes nothing."""
        known = jobs.load(db, self._run.generation.id, [each.ref.document_id for each in resolved])
        entries = [self._entry(each, known.get(each.ref.document_id)) for each in resolved]
        holders = runs.enlist(db, self._run.id, [(each.ref, outcome) for each, outcome in entries])
        accepted = [entry for entry in entries if holders[entry[1].document_id] == entry[1].source]
        refused = [outcome for _, outcome in entries if holders[outcome.document_id] != outcome.source]
        runs.record(db, self._run.id, [_duplicate(outcome) for outcome in refused])
        resolve.save(db, [each for each, _ in accepted])
        return accepted

    def _entry(self, resolved: Resolved, job: Job | None) -> tuple[Resolved, Outcome]:
        ref = resolved.ref
        verdict = judge(self._run, self._steps, ref, job)
        if job and verdict == "failed":
            return resolved, job.failure(ref.source)
        if job and verdict == "settings":
            resolved = resolved._replace(ref=replace(ref, content_hash=job.content_hash))
        # Two lines of a manifest with one id are told apart by their text. A queue's later row is an update.
        is_line = ref.is_row and ref.manifest and not ref.manifest.startswith(ROW)
        source = f"{ref.source}#{ref.stamp[:8]}" if is_line else ref.source
        return resolved, Outcome(
            ref.document_id, source, "unchanged" if verdict == "unchanged" else "pending"
        )

    def _spread_metadata(self, resolved: Sequence[Resolved]) -> None:
        """Take changed metadata from the catalog to the stage files and to the stores' rows."""
        changed = {each.ref.document_id: each.extra or {} for each in resolved if each.changes_metadata}
        if changed:
            self._counters.add({METADATA_CHANGED: len(changed)})
            for name, extra in changed.items():
                artifacts.set_extra(self._workspace, name, extra)
            try_to_update_rows(self._workspace, self._workspace.serving(), changed)


def judge(run: Run, steps: Steps, ref: DocumentRef, job: Job | None) -> Verdict:
    if job is None or job.state == "removed":
        return "new"
    if not ref.stamp or (job.stamp, job.ref.source, job.ref.manifest) != (
        ref.stamp,
        ref.source,
        ref.manifest,
    ):
        return "changed"
    wanted = steps.result_fingerprint(steps.parse_fingerprint(ref), run.generation.model)
    if job.state != "done":
        return "failed" if job.would_fail_again(run, ref, wanted) else "retry"
    return "unchanged" if job.served_fingerprint == wanted and not run.force else "settings"


def _duplicate(refused: Outcome) -> Outcome:
    message = (
        f"Another source of this run has the id {refused.document_id}. Rename one, or give each its own id."
    )
    own_key = f"{refused.document_id}#{document_id(refused.source, None)}"
    return Outcome(own_key, refused.source, "failed", ErrorCode.DUPLICATE_ID, message)
