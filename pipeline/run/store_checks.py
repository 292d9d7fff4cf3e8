"""Notices a server store that no longer matches the catalog, at a cost that does not grow with the index.

It would otherwise stay wrong, since every document looks unchanged.
"""

from docbeam.backends.catalog import checkpoints, documents, generations, units
from docbeam.backends.catalog.database import Catalog
from docbeam.backends.stores.base import SearchStore
from docbeam.backends.workspace import Workspace
from docbeam.schemas.errors import DocbeamError
from docbeam.schemas.index import Generation

_COUNTED_UP_TO = 1000  # commits; a larger index is sampled


def require_known_history(workspace: Workspace, generation: Generation) -> set[str]:
    """Refuse a store that is ahead of the catalog. Returns the names of those that have a checkpoint."""
    seen = {
        name: store.checkpoint(generation)
        for name, store in workspace.server_stores(generation.settings).items()
    }
    for name, checkpoint in seen.items():
        if checkpoint and not checkpoints.is_known(workspace.catalog, checkpoint):
            raise _out_of_step(
                generation,
                f"The {name} store has seen changes to {generation.name} that the catalog does not know, "
                "as after restoring the catalog from a backup. Nothing was deleted.",
            )
    return {name for name, checkpoint in seen.items() if checkpoint}


def require_in_step(workspace: Workspace, generation: Generation) -> None:
    catalog, marked = workspace.catalog, require_known_history(workspace, generation)
    for name, store in workspace.server_stores(generation.settings).items():
        revision = generations.revision(catalog, generation.id)
        lack = (_sampled if name in marked and revision > _COUNTED_UP_TO else _counted)(
            catalog, store, generation
        )
        if lack and revision == generations.revision(catalog, generation.id):
            raise _out_of_step(
                generation,
                f"The {name} store {lack} of {generation.name}. Check that it is the right server.",
            )


def _counted(catalog: Catalog, store: SearchStore, generation: Generation) -> str | None:
    wanted = documents.totals(catalog, generation.id)["units"]
    held = store.count(generation) if wanted else 0
    return f"holds {held:,} of the {wanted:,} units" if held < wanted else None


def _sampled(catalog: Catalog, store: SearchStore, generation: Generation) -> str | None:
    """Look for the documents that were committed first and last."""
    store.refresh(generation, generations.revision(catalog, generation.id))
    for name, own in units.of_documents(
        catalog, generation.id, units.first_and_last(catalog, generation.id)
    ).items():
        matches = store.vector_search(generation, own[0].vector, 100, [name]) if own else []
        if own and own[0].key.token not in {match.key.token for match in matches}:
            return f"lacks the document {name}"
    return None


def _out_of_step(generation: Generation, problem: str) -> DocbeamError:
    mend = "Run" if generation.state == "serving" else f"Run `docbeam index drop {generation.id}`, then"
    return DocbeamError(f"{problem} {mend} `docbeam ingest --rebuild` to fill it again.")
