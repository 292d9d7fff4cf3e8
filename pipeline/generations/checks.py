"""What a generation must pass before it serves. Each check gives its complaints, in words."""

import random
from statistics import fmean

from docbeam.backends.catalog import documents, jobs, surveys, units
from docbeam.backends.files import files_at
from docbeam.backends.workspace import Workspace
from docbeam.pipeline.generations.queries import Query, read_labelled_queries, reciprocal_rank
from docbeam.schemas.errors import ErrorCode
from docbeam.schemas.index import Generation, SearchUnit

_SAMPLES = 20
_SAME_VECTOR = 0.99
_DEPTH = 10


def lost_documents(workspace: Workspace, serving: Generation, target: Generation) -> list[str]:
    return [
        f"{job.document_id} is served now, but failed with {job.error_code}. Mend it and rebuild again, "
        f"remove it, or keep its old text with `docbeam index promote {target.id} --force`."
        for job in surveys.newly_failing(workspace.catalog, serving.id, target.id)
    ]


def problems(workspace: Workspace, serving: Generation, target: Generation) -> list[str]:
    return (
        _without_outcome(workspace, target)
        or store_problems(workspace, target)
        or _ranking_worse(workspace, serving, target)
    )


def store_problems(workspace: Workspace, target: Generation) -> list[str]:
    return _miscounted(workspace, target) or _not_finding_themselves(workspace, target)


def _without_outcome(workspace: Workspace, target: Generation) -> list[str]:
    def was_cut_short(job: jobs.Job) -> bool:
        source = job.ref.source
        return (
            job.error_code == ErrorCode.INTERRUPTED
            and not job.served_token
            and bool(files_at(source).stat(source))
        )

    unfinished = surveys.in_state(workspace.catalog, target.id, "running")
    unfinished += filter(was_cut_short, surveys.in_state(workspace.catalog, target.id, "failed"))
    if target.state == "building" and unfinished:
        return [
            f"{len(unfinished):,} documents have no outcome yet. `docbeam ingest --rebuild` resumes them."
        ]
    return []


def _miscounted(workspace: Workspace, target: Generation) -> list[str]:
    wanted = documents.totals(workspace.catalog, target.id)["units"]
    held = {name: index.count(target) for name, index in workspace.indexes(target).items()}
    return [
        f"The {name} store holds {count:,} units where the catalog has {wanted:,}. "
        f"Drop generation {target.id}, and rebuild."
        for name, count in held.items()
        if count != wanted
    ]


def _not_finding_themselves(workspace: Workspace, target: Generation) -> list[str]:
    from docbeam.backends.stores.terms import terms

    complaints = []
    for unit in _sample(workspace, target):
        for name, index in workspace.indexes(target).items():
            among, words = [unit.key.document_id], unit.text[:500].rsplit(" ", 1)[0]
            nearest = index.vector_search(target, unit.vector, 1, among)
            by_vector = bool(nearest) and nearest[0].score >= _SAME_VECTOR
            if not by_vector or (terms(words) and not index.keyword_search(target, words, 1, among)):
                complaints.append(f"In {name}, a chunk of {unit.key.document_id} does not find itself.")
    return complaints


def _sample(workspace: Workspace, target: Generation) -> list[SearchUnit]:
    chosen = documents.sample_ids(workspace.catalog, target.id, _SAMPLES)
    return [random.choice(units.of_documents(workspace.catalog, target.id, [each])[each]) for each in chosen]


def _ranking_worse(workspace: Workspace, serving: Generation, target: Generation) -> list[str]:
    settings = workspace.settings.rebuild
    if not settings.queries_path:
        return []
    queries = read_labelled_queries(settings.queries_path)
    old, new = (_mean_reciprocal_rank(workspace, generation, queries) for generation in (serving, target))
    if new < old - settings.tolerance:
        return [f"Its mean reciprocal rank on the labelled queries is {new:.3f}, against {old:.3f} now."]
    return []


def _mean_reciprocal_rank(workspace: Workspace, generation: Generation, queries: list[Query]) -> float:
    from docbeam.retrieval.search.searcher import Searcher

    searcher = Searcher(workspace, generation)
    return fmean(
        reciprocal_rank(each.document or "", searcher.search(each.query, k=_DEPTH).hits) for each in queries
    )
