"""`docbeam search` and `docbeam ask`."""

import argparse
import re
import textwrap
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from msgspec.structs import replace

from docbeam.pipeline.cli.common import (
    Commands,
    Options,
    add_where,
    chosen_generation,
    open_workspace,
    say,
    say_skipped,
    show,
    show_json,
)
from docbeam.schemas.errors import UsageError
from docbeam.schemas.search import Filters

if TYPE_CHECKING:
    from docbeam.backends.workspace import Workspace
    from docbeam.retrieval.results import Answer, Hit
    from docbeam.schemas.index import Generation

_EXCERPT = 400
_OUTDATED = "Outdated: a newer version of this file could not be indexed."


def register(commands: Commands) -> None:
    parser = commands.add("search", "find the passages that match a query", _search)
    _add_common(parser, "QUERY", hits=10)
    parser.add_argument("--one-per-document", action="store_true", help="only each document's best hit")
    parser.add_argument("--no-chat", action="store_true", help="leave out the chat model's steps")
    _add_common(
        commands.add("ask", "answer a question from the documents, with citations", _ask), "QUESTION", hits=5
    )


def _add_common(parser: argparse.ArgumentParser, name: str, hits: int) -> None:
    add = parser.add_argument
    add("query", nargs="+", metavar=name, help="any text; put -- before one that starts with a dash")
    add("-k", type=int, default=hits, metavar="N", help="how many hits (default: %(default)s)")
    add("--rerank", action="store_true", help="reorder the best hits with the cross-encoder")
    add("--full", action="store_true", help="print each hit's section and contents tree")
    add("--store", help="which of the index's stores to ask (default: its first)")
    add("--generation", metavar="N", help="ask this generation, instead of the one that serves")
    add(
        "--document",
        action="append",
        default=[],
        metavar="ID",
        help="only this id or path; repeatable",
    )
    add("--year", metavar="YEAR", help="of publication: 2021, 2019-2021 or 2019-")
    add("--author", metavar="NAME", help="part of an author's name")
    add("--source", metavar="TEXT", help="part of the file's path")
    add_where(parser)


def _filters(options: Options) -> Filters:
    years = re.fullmatch(r"([0-9]{4})?(-)?([0-9]{4})?", options.year or "")
    if not years or (years[3] and not years[2]):
        raise UsageError("--year takes a year or a range, such as 2021, 2019-2021 or 2019-.")
    first, last = (int(year) if year else None for year in (years[1], years[3] if years[2] else years[1]))
    return Filters(None, first, last, options.author, options.source, where=options.where)


def _with_documents(
    filters: Filters, names: list[str], workspace: "Workspace", generation: "Generation | None"
) -> Filters:
    """Keep to the documents of these ids or paths, and say which of them cannot match."""
    if not names:
        return filters
    from docbeam.pipeline.run.request import find_job

    ids = []
    for name in names:
        try:
            job = find_job(workspace, name, generation)
        except UsageError as error:
            say(f"docbeam: {error} --source takes a part of a path.")
            continue
        ids.append(job.document_id)
        if job.served_token is None:
            say(f"docbeam: {name} is not searchable: its state is {job.state}.")
    return replace(filters, documents=tuple(ids))


@contextmanager
def _opened(options: Options) -> "Iterator[tuple[Workspace, Generation | None, Filters]]":
    """Give what a search needs. Most of its time goes on imports and on the model, so those overlap."""
    from docbeam.retrieval.preload import load_model_early

    filters = _filters(options)
    load_model_early(options.output)
    with open_workspace(options, **{"search.store": options.store}) as workspace:
        generation = chosen_generation(workspace, options)
        yield workspace, generation, _with_documents(filters, options.document, workspace, generation)


def _search(options: Options) -> int:
    with _opened(options) as (workspace, generation, filters):
        from docbeam.retrieval.search.searcher import Searcher

        result = Searcher(workspace, generation).search(
            " ".join(options.query),
            options.k,
            filters=filters,
            rerank=options.rerank,
            chat=not options.no_chat,
            one_per_document=options.one_per_document,
        )
    if options.json:
        show_json(result)
    elif result.hits:
        show(_describe(result.hits, result.query, options.full))
    else:
        say("Nothing matches.")
    if result.expansions and not options.json:
        say("Also searched for " + ", ".join(f"{each.alias} ({each.term})" for each in result.expansions))
    say_skipped(result.skipped)
    return 0


def _ask(options: Options) -> int:
    with _opened(options) as (workspace, generation, filters):
        from docbeam.retrieval.index import Index

        answer = Index(workspace, generation).ask(
            " ".join(options.query), options.k, filters=filters, rerank=options.rerank
        )
    show_json(answer) if options.json else show(_describe_answer(answer, options.full))
    say_skipped(answer.skipped)
    return 0


def _describe_answer(answer: "Answer", full: bool) -> str:
    cited = [
        f"[{each.label}] {each.title}{_page(each.page_no)} ({each.source})"
        + (f" {_OUTDATED}" if answer.hits[each.hit].outdated else "")
        for each in answer.citations
    ]
    passages = _describe(answer.hits, answer.question, full) if full or not cited else ""
    return "\n\n".join(filter(None, [answer.answer, "\n".join(cited), passages]))


def _describe(hits: "list[Hit]", query: str, full: bool) -> str:
    from docbeam.retrieval.search.query import excerpt

    entries = []
    for number, hit in enumerate(hits, 1):
        about = hit.paper_metadata
        lines = [
            f"{hit.source} ({hit.document_id})",
            _OUTDATED if hit.outdated else "",
            " > ".join(hit.section_metadata.section_path),
            hit.section_content if full else excerpt(hit.passage, query, _EXCERPT),
            *(f"Figure: {each.description or each.image_path}" for each in hit.related_images),
            *(f"Table: {each.description}" for each in hit.related_tables if each.description),
            about.toc_tree if full else "",
            f"Also in: {', '.join(hit.also_in)}" if hit.also_in else "",
        ]
        body = textwrap.indent("\n".join(filter(None, lines)), "   ")
        entries.append(f"{number}. {about.title}{_page(hit.page_no)}  [{hit.relevance_score:.2f}]\n{body}")
    return "\n\n".join(entries)


def _page(page_no: int | None) -> str:
    return f", page {page_no}" if page_no else ""
