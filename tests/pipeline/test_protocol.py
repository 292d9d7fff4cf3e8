"""Edits, failures, removals, kills and reruns in any order, with attempts stopped at every step."""

import tempfile
from pathlib import Path

import pytest
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)
from msgspec.structs import replace

from docbeam.backends.catalog import claims, cleanups, documents, outdated_rows, units
from docbeam.backends.profile import Choices
from docbeam.backends.workspace import Workspace
from docbeam.schemas.errors import DocumentError, ErrorCode
from docbeam.schemas.jobs import ChunkSet
from tests.memory_store import MemoryStore
from tests.project import Project, prose
from tests.steps import prepare, prepare_all, ref_to, start_worker

NAMES = st.sampled_from(["a.txt", "b.txt"])
VERSIONS = [prose(seed, paragraphs) for seed, paragraphs in enumerate([1, 4, 8])]


class Attempt:
    """Runs the real write stage one step at a time."""

    def __init__(self, worker, chunk_sets):
        self.worker, self.claims = worker, [each.claim for each in chunk_sets]
        self.steps = [
            lambda: worker.committer.write_units(chunk_sets),
            lambda: claims.commit(worker.workspace.catalog, worker.run, chunk_sets),
            lambda: worker.committer.run_cleanups(
                {each.attempt: each.ref.document_id for each in self.claims}
            ),
        ]


class Index(RuleBasedStateMachine):
    model = None

    def __init__(self):
        super().__init__()
        self.folder, self.patch = tempfile.TemporaryDirectory(), pytest.MonkeyPatch()
        self.store = MemoryStore().install(self.patch)
        choices = {"stores": "local,pgvector", "jobs.outage_seconds": 0}
        self.project = Project(Path(self.folder.name), self.model, choices)
        self.project.ingest()
        self.workspace = Workspace.open(self.project.output, Choices(overrides=choices))
        self.generation = self.workspace.serving()
        self.attempts = []
        self.tokens, self.metadata = {}, {}

    def teardown(self):
        self.store.down = False
        self.rerun()
        self.workspace.close()
        self.patch.undo()
        self.folder.cleanup()

    @rule(name=NAMES, content=st.sampled_from([*VERSIONS, b"\xff broken"]))
    def edit(self, name, content):
        self.project.write(name, content)

    @rule(name=NAMES)
    def delete(self, name):
        (self.project.docs / name).unlink(missing_ok=True)
        start_worker(self.workspace).committer.remove([ref_to(self.project.docs / name)])

    @rule(names=st.lists(NAMES, min_size=1, max_size=3), twice=st.booleans())
    def begin(self, names, twice):
        """A batch, which may hold one document more than once."""
        worker = start_worker(self.workspace)
        for _ in range(1 + twice):
            prepared = prepare_all(worker, [self.project.docs / name for name in names])
            if chunk_sets := [each for each in prepared if isinstance(each, ChunkSet)]:
                self.attempts.append(Attempt(worker, chunk_sets))

    @rule(name=NAMES, group=st.sampled_from(["all", "hr"]))
    def set_metadata(self, name, group):
        ref = replace(ref_to(self.project.docs / name), extra={"group": group})
        start_worker(self.workspace).planner.plan([ref])
        self.metadata[ref.document_id] = ref.extra

    @precondition(lambda self: self.attempts and not self.store.down)
    @rule(which=st.integers(0, 5), steps=st.integers(1, 3))
    def advance(self, which, steps):
        attempt = self.attempts[which % len(self.attempts)]
        for _ in attempt.steps[:steps]:
            attempt.steps.pop(0)()
        if not attempt.steps:
            self.attempts.remove(attempt)

    @precondition(lambda self: self.attempts)
    @rule(which=st.integers(0, 5))
    def fail(self, which):
        attempt = self.attempts.pop(which % len(self.attempts))
        error = DocumentError(ErrorCode.STORE_UNAVAILABLE, "Down.")
        attempt.worker.committer.fail([(claim, error) for claim in attempt.claims])

    @precondition(lambda self: self.attempts)
    @rule(which=st.integers(0, 5))
    def kill(self, which):
        worker = self.attempts[which % len(self.attempts)].worker
        self.attempts = [attempt for attempt in self.attempts if attempt.worker is not worker]
        cleanups.release(self.workspace.catalog, worker.run.id, self.generation.id)

    @rule(down=st.booleans())
    def toggle_store(self, down):
        self.store.down = down

    @rule()
    def recover(self):
        start_worker(self.workspace).committer.recover()

    @precondition(lambda self: not self.store.down)
    @rule()
    def rerun(self):
        """Late attempts finish after the rerun, and must change nothing."""
        before, worker = self.project.served(), start_worker(self.workspace)
        worker.committer.recover()
        expected = {}
        for path in self.project.docs.iterdir():
            if isinstance(prepared := prepare(worker, path), ChunkSet):
                worker.committer.commit([prepared])
            readable = not path.read_bytes().startswith(b"\xff")
            if readable or path.name in before:
                expected[path.name] = path.read_text() if readable else before[path.name]
        while self.attempts:
            self.advance(0, 3)
        assert self.project.served() == expected
        self.project.assert_stores_match_catalog()
        assert len(list(self.project.output.glob("chunks/documents/*/*"))) == len(expected)

    @invariant()
    def every_served_document_is_one_whole_version_in_every_store(self):
        catalog, held = self.workspace.catalog, self.store.units[self.generation.name]
        committed, outdated = [], outdated_rows.find(catalog, self.generation.id, None, "", 10)
        for stored in documents.page(catalog, self.generation.id):
            identity = stored.document_id
            own = units.of_documents(catalog, self.generation.id, [identity])[identity]
            assert "\n\n".join(unit.text for unit in own) in VERSIONS
            rows = [held.get(unit.key) for unit in own]
            if identity in outdated:  # filters then go through the catalog
                rows = [replace(row, document=own[0].document) for row in rows]
            assert [replace(row, term_ids=unit.term_ids) for row, unit in zip(rows, own, strict=True)] == own
            assert stored.extra == self.metadata.get(identity, {})
            assert stored.token >= self.tokens.get(identity, 0)
            assert list(self.project.output.glob(f"chunks/documents/{identity}/g1-t{stored.token}.parquet"))
            self.tokens[identity] = stored.token
            committed += [unit.key for unit in own]
        self.workspace.local.catch_up(self.generation)
        found = self.workspace.local.vector_search(
            self.generation, bytes(4 * self.generation.model.dimension), 100
        )
        assert sorted(match.key for match in found) == sorted(committed)


def test_the_index_stays_right(tiny_model):
    Index.model = tiny_model
    run_state_machine_as_test(
        Index, settings=settings(max_examples=25, stateful_step_count=30, phases=[Phase.generate])
    )


def test_a_repeated_bundle_does_not_leave_older_metadata_in_the_rows(project, monkeypatch):
    store = MemoryStore().install(monkeypatch)
    project.settings |= {"stores": "pgvector"}
    project.ingest()
    with project.open() as workspace:
        worker = start_worker(workspace)
        prepared = prepare(worker, path := project.write("a.txt", "Walrus."))
        worker.committer.commit([prepared])
        start_worker(workspace).planner.plan([replace(ref_to(path), extra={"group": "hr"})])
        worker.committer.commit([prepared])
        rows = store.units[workspace.serving().name].values()
    assert [row.document.metadata for row in rows] == [{"group": "hr"}]
