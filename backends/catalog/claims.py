"""The commit protocol: claim a version of a document, then commit it or fail it; or remove the document.

A token is open while its job is running under it. Once closed it never commits, which is what makes it
safe to delete whatever was written under it. Each function takes a batch, in a fixed number of statements.
"""

import time
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

from msgspec.structs import replace
from sqlalchemy import Connection, bindparam, insert, select

from docbeam.backends.catalog import checkpoints, documents, generations, graphs, jobs, replies, runs, sources
from docbeam.backends.catalog.database import upsert, writes
from docbeam.backends.catalog.jobs import Job, attempt_fingerprint
from docbeam.backends.catalog.workers import lease_expired, this_worker
from docbeam.schemas import sql
from docbeam.schemas.attributes import is_same_metadata
from docbeam.schemas.errors import DocumentError
from docbeam.schemas.jobs import ChunkSet, Claim, DocumentRef, FailedAttempt, Outcome, Run, Status

_NEW_ATTEMPTS = insert(sql.attempts).returning(sql.attempts.c.id, sql.attempts.c.document_id)
_GENERATION_STATE = select(sql.generations.c.state, sql.generations.c.settings).where(
    sql.generations.c.id == bindparam("g")
)
_NO_ERROR = dict.fromkeys(["error_code", "error_message", "reported_failure"])


class Version(NamedTuple):
    """The content of a document, and the fingerprint of all else that shapes its result."""

    ref: DocumentRef
    content_hash: str
    fingerprint: str
    as_of: int | None = None  # for a copy from another generation, which is only as fresh as its original


@writes
def claim(db: Connection, run: Run, versions: Sequence[Version]) -> list[tuple[Claim, Outcome | None]]:
    """Open an attempt at each version. One that comes with an outcome needs only its clean-up."""
    _require_writable(db, run)
    batch = _Batch(db, run, [version.ref for version in versions], add=True)
    stored = sources.load(db, list(batch.jobs))
    results = []
    for version, attempt in zip(versions, batch.new_attempts(), strict=True):
        if source := stored.get(version.ref.document_id):
            version = version._replace(ref=replace(version.ref, extra=source.extra))
        results.append(_claim(db, run, batch, version, attempt))
    batch.save()
    return results


@writes
def commit(db: Connection, run: Run, chunk_sets: Sequence[ChunkSet]) -> list[Outcome]:
    """Replace each whole chunk set whose claim still holds, and change nothing of the others."""
    _lock_against_promotion(db, run)
    batch = _Batch(db, run, [each.claim.ref for each in chunk_sets])
    outcomes, won, repeated = [], [], []
    for each in chunk_sets:
        if late := batch.too_late(each.claim):
            outcomes.append(late)
            repeated += [each.claim.ref] if late.status == "indexed" else []
            continue
        won.append(each)
        batch.change(each.claim.ref, **_served(each))
        outcomes.append(batch.end(each.claim.ref, "indexed"))
    if won:
        refs = {each.claim.ref.document_id: each.claim.ref for each in won}
        stored = sources.load(db, list(refs), lock=True)
        changed = [name for name, source in stored.items() if source.encoding != refs[name].encoding]
        sources.set_encodings(db, {name: refs[name].encoding for name in changed})
        documents.replace(db, run, won, {name: source.extra for name, source in stored.items()})
        built = {each.claim.ref.document_id: each.graph for each in won if each.graph}
        graphs.add(db, run.generation.id, run.id, built)
        if run.rewrite:
            replies.drop_not_rewritten(db, list(refs), run.rewrite)
        batch.number(list(refs.values()))
    if repeated:
        _note_overwritten_rows(db, run, repeated)
    batch.save()
    return outcomes


def _note_overwritten_rows(db: Connection, run: Run, refs: Sequence[DocumentRef]) -> None:
    """A bundle that ran twice wrote its rows again, with metadata that may have changed since its claim."""
    stored = sources.load(db, [ref.document_id for ref in refs], lock=True)
    stale = {
        ref.document_id
        for ref in refs
        if not is_same_metadata(stored.get(ref.document_id, ref).extra, ref.extra)
    }
    documents.set_rows_outdated(db, run.generation.id, stale, True)


@writes
def fail(db: Connection, run: Run, failures: Sequence[tuple[Claim, DocumentError]]) -> list[Outcome]:
    """Close these claims. What each document served before, it goes on serving."""
    batch = _Batch(db, run, [claimed.ref for claimed, _ in failures])
    outcomes = []
    for claimed, error in failures:
        if not (outcome := batch.too_late(claimed)):
            job = batch.change(
                claimed.ref, state="failed", error_code=error.code, error_message=error.message
            )
            outcome = batch.record(job.failure(claimed.ref.source))
        outcomes.append(outcome)
    batch.save()
    return outcomes


@writes
def remove(
    db: Connection, run: Run, refs: Sequence[DocumentRef], as_of: int | None = None
) -> dict[int, Outcome]:
    """Leave tombstones under new tokens, so that no late attempt can bring a document back. By attempt."""
    _lock_against_promotion(db, run)
    batch = _Batch(db, run, refs, add=True)
    sources.mark_removed(db, batch.jobs)
    documents.remove(db, run.generation.id, list(batch.jobs))
    graphs.remove(db, run.generation.id, list(batch.jobs))
    runs.forget(db, run.id, [name for name, job in batch.jobs.items() if not job.served_token])
    outcomes = {}
    for ref, attempt in zip(refs, batch.new_attempts(), strict=True):
        job, outcomes[attempt] = batch.jobs[ref.document_id], Outcome(ref.document_id, ref.source, "removed")
        if job.served_token:
            batch.record(outcomes[attempt])
        unserved = dict.fromkeys(["served_token", "served_hash", "served_fingerprint"])
        removed = {"state": "removed", "token": attempt, "stamp": "", "as_of": as_of or attempt}
        batch.change(ref, **_attempted(run, job), **_NO_ERROR, **unserved, **removed)
    batch.number(refs)
    batch.save()
    return outcomes


class _Batch:
    """The locked jobs of some documents. They are changed in memory, and saved together."""

    def __init__(self, db: Connection, run: Run, refs: Sequence[DocumentRef], *, add: bool = False) -> None:
        self._db, self._run, self._refs = db, run, refs
        by_id = {ref.document_id: ref for ref in refs}
        if add:
            blanks = [Job(name, by_id[name].stored()).row(run.generation.id) for name in sorted(by_id)]
            db.execute(upsert(db, sql.jobs).on_conflict_do_nothing(), blanks)
        self.jobs = jobs.load(db, run.generation.id, list(by_id), lock=True)
        if len(self.jobs) < len(by_id):
            raise generations.GenerationClosed
        self._changed: set[str] = set()
        self._outcomes: list[Outcome] = []

    def new_attempts(self) -> list[int]:
        """Draw an id for each reference. The jobs are locked, so a document's tokens only grow."""
        holder = {"generation": self._run.generation.id, **_holder(self._run)}
        rows = [holder | {"document_id": ref.document_id} for ref in self._refs]
        drawn = defaultdict(list)
        for attempt, document_id in sorted(self._db.execute(_NEW_ATTEMPTS, rows), reverse=True):
            drawn[document_id].append(attempt)
        return [drawn[ref.document_id].pop() for ref in self._refs]

    def change(self, of: DocumentRef, **fields: Any) -> Job:
        job = self.jobs[of.document_id] = replace(self.jobs[of.document_id], updated_at=time.time(), **fields)
        self._changed.add(of.document_id)
        return job

    def number(self, refs: Sequence[DocumentRef]) -> None:
        """Give each of these documents a new revision, as what it serves has changed."""
        for ref, revision in zip(
            refs, checkpoints.add(self._db, self._run.generation.id, len(refs)), strict=True
        ):
            self.change(ref, revision=revision)

    def record(self, outcome: Outcome) -> Outcome:
        self._outcomes.append(outcome)
        return outcome

    def end(self, ref: DocumentRef, status: Status) -> Outcome:
        return self.record(Outcome(ref.document_id, ref.source, status))

    def too_late(self, claimed: Claim) -> Outcome | None:
        """Record the outcome of a claim that a twin attempt or something newer has closed."""
        job = self.jobs[claimed.ref.document_id]
        if job.is_open(claimed.token):
            return None
        if job.served_token == claimed.token:
            return self.end(claimed.ref, "indexed")
        if job.token == claimed.token and job.state == "failed":
            return self.record(job.failure(claimed.ref.source))
        return self.end(claimed.ref, "superseded")

    def save(self) -> None:
        rows = [self.jobs[name].row(self._run.generation.id) for name in self._changed]
        for row in rows:
            row["g"], row["d"] = row.pop("generation"), row.pop("document_id")
        if rows:
            self._db.execute(jobs.UPDATE_JOB, rows)
        # What a job copies ahead of a promotion was not listed, and must not count as listed for pruning.
        if not (
            self._run.mode == "job" and self._refs[0].copy_from and self._run.generation.state == "building"
        ):
            runs.record(self._db, self._run.id, self._outcomes)


def _claim(
    db: Connection, run: Run, batch: _Batch, version: Version, attempt: int
) -> tuple[Claim, Outcome | None]:
    ref, content_hash, result, as_of = version
    job, wanted = batch.jobs[ref.document_id], attempt_fingerprint(run, result)
    same_work = (job.content_hash, job.fingerprint) == (content_hash, wanted)
    token = job.token if same_work and job.state == "running" else attempt
    claimed = Claim(ref, attempt, token, content_hash, result, as_of or attempt, _newer_failure(job, version))
    seen = {**_attempted(run, job), "ref": ref.stored(), "stamp": ref.stamp}
    working = {**seen, "content_hash": content_hash, "fingerprint": wanted}
    if as_of and as_of < (job.as_of or 0):
        return claimed, batch.end(ref, "superseded")
    if not run.force and (job.served_hash, job.served_fingerprint) == (content_hash, result):
        batch.change(ref, **working | _ended(claimed), token=attempt, as_of=claimed.as_of)
        if job.ref.source != ref.source or job.state != "done":
            documents.move(db, run.generation.id, ref)
        return claimed, batch.end(ref, "unchanged")
    if same_work and job.would_fail_again(run, ref, result):
        return claimed, batch.record(batch.change(ref, **seen).failure(ref.source))
    held = token != attempt and job.run_id != run.id and not lease_expired(job.worker, job.lease_until)
    if held and run.mode == "driver":
        return claimed, batch.end(ref, "busy")
    batch.change(ref, **working, state="running", token=token)
    return claimed, None


def _newer_failure(job: Job, version: Version) -> FailedAttempt | None:
    """Return the failure that outlives a copy: one of a later version, or of this one for good."""
    if not (version.as_of and job.state == "failed" and job.error_code and job.token > version.as_of):
        return None
    if job.error_code.retryable and job.content_hash == version.content_hash:
        return None
    return FailedAttempt(job.error_code, job.error_message or "", job.content_hash, job.fingerprint)


def _served(chunk_set: ChunkSet) -> dict[str, Any]:
    claimed = chunk_set.claim
    return _ended(claimed) | {
        "served_token": claimed.token,
        "served_hash": claimed.content_hash,
        # With a stage skipped it is not what the settings ask for, so the next run comes back to it.
        "served_fingerprint": f"{claimed.fingerprint}-partial" if chunk_set.skipped else claimed.fingerprint,
        "as_of": claimed.as_of,
    }


def _ended(claimed: Claim) -> dict[str, Any]:
    if (failure := claimed.newer_failure) is None:
        return {**_NO_ERROR, "state": "done"}
    failed = {"state": "failed", "error_code": failure.code, "error_message": failure.message, "stamp": ""}
    return failed | {"content_hash": failure.content_hash, "fingerprint": failure.fingerprint}


def _attempted(run: Run, job: Job) -> dict[str, Any]:
    has_artifacts = job.has_artifacts or run.settings.artifacts == "all"
    return {**_holder(run), "attempts": job.attempts + 1, "has_artifacts": has_artifacts}


def _holder(run: Run) -> dict[str, Any]:
    lease_until = time.time() + run.settings.jobs.lease_seconds
    return {"run_id": run.id, "worker": this_worker(), "lease_until": lease_until}


def _lock_against_promotion(db: Connection, run: Run) -> None:
    checkpoints.lock_for_changes(db, run.generation)
    _require_writable(db, run)


def _require_writable(db: Connection, run: Run) -> None:
    if (row := db.execute(_GENERATION_STATE, {"g": run.generation.id}).first()) is None:
        raise generations.GenerationClosed
    state, spec = row
    if state not in ("serving", "building") and not (state == "retired" and run.mode == "catch_up"):
        raise generations.GenerationClosed
    if spec.get("plugins", {}).keys() - run.settings.plugins.keys():
        raise generations.GenerationClosed("Another run gave the index a plug-in that this one lacks.")
