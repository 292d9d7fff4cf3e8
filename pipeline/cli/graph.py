"""`docbeam graph` and `docbeam related`."""

import sys
from typing import TYPE_CHECKING

from docbeam.pipeline.cli.common import Commands, Options, open_workspace, plural, say, show, show_json
from docbeam.schemas.errors import DocbeamError, UsageError

if TYPE_CHECKING:
    from docbeam.backends.workspace import Workspace
    from docbeam.retrieval.knowledge.related import Reason
    from docbeam.schemas.graph import Entity, Passage, Triple

_REASONS = {
    "cites": "it is cited",
    "cited_by": "it cites this one",
    "author": "also by",
    "concepts": "also about",
}
_MOST_NAMES = 8  # in a reason


def register(commands: Commands) -> None:
    parser = commands.add("graph", "print a document's knowledge graph, or look an entity up", _graph)
    parser.add_argument("id", nargs="?", metavar="ID", help="the document's id, or its source")
    parser.add_argument("--graphml", action="store_true", help="print GraphML")
    parser.add_argument("--entity", metavar="NAME", help="what every document says about this entity")
    parser.add_argument("--limit", type=int, default=1000, metavar="N", help="of documents, with --entity")
    parser = commands.add("related", "list the documents related to one, with the reasons", _related)
    parser.add_argument("id", metavar="ID", help="the document's id, or its source")
    parser.add_argument("--limit", type=int, default=10, metavar="N", help="default: %(default)s")


def _graph(options: Options) -> int:
    if (options.id is None) == (options.entity is None):
        raise UsageError("Give either a document's id or --entity NAME.")
    if options.graphml and (options.json or options.id is None):
        raise UsageError("--graphml takes a document's id, and does not go with --json.")
    if not 0 < options.limit < 2**31:
        raise UsageError("--limit takes a number of documents, from 1.")
    with open_workspace(options) as workspace:
        (_entity if options.id is None else _document)(workspace, options)
    return 0


def _document(workspace: "Workspace", options: Options) -> None:
    from docbeam.backends.catalog import graphs
    from docbeam.pipeline.run.request import find_job
    from docbeam.pipeline.stored.graphml import to_graphml
    from docbeam.retrieval.knowledge.related import NO_GRAPH

    document_id = find_job(workspace, options.id).document_id
    stored = graphs.current(workspace.catalog, workspace.serving().id, document_id)
    if stored is None:
        raise DocbeamError(NO_GRAPH)
    if options.json:
        show_json(stored.flattened())
    elif options.graphml:
        sys.stdout.buffer.write(to_graphml(stored.graph))
    else:
        lines = [
            f"{document_id}, version {stored.version}",
            *([f"by {', '.join(stored.graph.authors)}"] if stored.graph.authors else []),
            *map(_entity_line, stored.graph.entities),
            *map(_triple_line, stored.graph.triples),
            *(f"cites {each.document_id} ({each.doi or _place(each.evidence)})" for each in stored.cites),
            *(f"cited by {each.document_id}" for each in stored.cited_by),
        ]
        show("\n".join(lines))


def _entity(workspace: "Workspace", options: Options) -> None:
    from docbeam.retrieval.knowledge.entity import look_up

    found = look_up(workspace, (), options.entity, options.limit)
    if options.json:
        show_json(found)
        return
    if not found.documents:
        say("No graph has an entity of that name.")
        return
    show(" = ".join(found.names))
    for each in found.documents:
        lines = [
            f"\n{found.titles[each.document_id]} ({each.document_id})",
            _entity_line(each.entity),
            *(
                f"  {alias.name} is also called {alias.alias} ({_place(alias.evidence)})"
                for alias in found.aliases
                if alias.document_id == each.document_id
            ),
            *map(_triple_line, each.triples),
        ]
        show("\n".join(lines))


def _related(options: Options) -> int:
    from docbeam.pipeline.run.request import find_job
    from docbeam.retrieval.knowledge.related import related

    with open_workspace(options) as workspace:
        found = related(workspace, (), find_job(workspace, options.id).document_id, options.limit)
    if options.json:
        show_json({"documents": found})
        return 0
    for number, each in enumerate(found, 1):
        show("\n".join([f"{number}. {each.title} ({each.document_id})", *map(_reason_line, each.reasons)]))
    if not found:
        say("No document is related to it.")
    return 0


def _reason_line(reason: "Reason") -> str:
    detail = f"({_place(reason.evidence)})" if reason.evidence else ", ".join(reason.names[:_MOST_NAMES])
    return f"   {_REASONS[reason.kind]} {detail}"


def _entity_line(entity: "Entity") -> str:
    names = " = ".join([entity.name, *entity.aliases])
    return f"  {entity.type:12} {names} ({plural(len(entity.mentions), 'mention')})"


def _triple_line(triple: "Triple") -> str:
    return f"  {triple.subject} --{triple.predicate}--> {triple.object} ({_place(triple.evidence)})"


def _place(passage: "Passage") -> str:
    return f"page {passage.page_no}" if passage.page_no else f"chunk {passage.chunk_index}"
