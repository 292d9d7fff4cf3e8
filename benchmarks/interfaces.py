"""Times each reading feature through each interface that has it, on indexes that are already there.

    python -m benchmarks.interfaces OUTPUT... [--where team=t7]

It prints median milliseconds. A command's time includes its start; the other interfaces are warm. `--where`
must let some documents through. Graph features are timed on an index that has a graph.
"""

import argparse
import asyncio
import os
import re
import secrets
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple
from urllib.parse import quote

import requests
from mcp import Client, StdioServerParameters

import docbeam as api
from benchmarks.measure import docbeam, measure, serving

_QUERY, _ENTITY = "pressure distribution of a boundary layer", "language model"
_ROUNDS, _COMMAND_ROUNDS = 15, 3


class Feature(NamedTuple):
    command: list[str] | None
    python: Callable[[], object] | None
    route: tuple[str, dict[str, Any]] | None
    tool: tuple[str, dict[str, Any]] | None = None


def features(index: api.Index, where: str) -> dict[str, Feature]:
    hit, key = index.search(_QUERY).hits[0], re.split("[<>!=]", where)[0]
    path, named = f"/documents/{quote(hit.document_id, safe='')}", {"document_id": hit.document_id}
    plain, filtered = {"query": _QUERY, "k": 10}, {"query": _QUERY, "k": 10, "where": [where]}
    found = {
        "search": Feature(
            ["search", _QUERY], lambda: index.search(_QUERY), ("/search", plain), ("search", plain)
        ),
        "search with a filter": Feature(
            ["search", _QUERY, "--where", where],
            lambda: index.search(_QUERY, filters=api.Filters(where=[where])),
            ("/search", filtered),
            ("search", filtered),
        ),
        "a section": Feature(
            None,
            lambda: index.section(hit),
            (f"{path}/section", {"chunk_index": hit.chunk_index}),
            ("read_section", named | {"chunk_index": hit.chunk_index}),
        ),
        "a document": Feature(
            ["show", hit.document_id], lambda: index.document(hit), (path, {}), ("read_document", named)
        ),
        "a page of documents": Feature(None, None, ("/documents", {}), ("list_documents", {})),
        "the same, filtered": Feature(
            None, None, ("/documents", {"where": where}), ("list_documents", {"where": [where]})
        ),
        "the same, by title": Feature(None, None, ("/documents", {"sort": "title"})),
        "counts of keys": Feature(["values"], index.key_counts, ("/keys", {}), ("list_values", {})),
        "counts of values": Feature(
            ["values", key],
            lambda: index.value_counts(key),
            ("/values", {"key": key}),
            ("list_values", {"key": key}),
        ),
        "status": Feature(["status"], None, ("/status", {})),
        "metrics": Feature(None, None, ("/metrics", {})),
        "history": Feature(["history"], None, None),
    }
    if index.workspace.settings.knowledge.enabled:
        found["related documents"] = Feature(
            ["related", hit.document_id],
            lambda: index.related(hit),
            (f"{path}/related", {}),
            ("related", named),
        )
        found["an entity"] = Feature(
            ["graph", "--entity", _ENTITY], lambda: index.entity(_ENTITY), ("/entities", {"name": _ENTITY})
        )
    return found


def milliseconds(action: Callable[[], object], rounds: int = _ROUNDS) -> str:
    taken = []
    for _ in range(rounds):
        started = time.perf_counter()
        action()
        taken.append(time.perf_counter() - started)
    return f"{1000 * median(taken):.1f}"


async def over_mcp(output: Path, tools: dict[str, tuple[str, dict[str, Any]]]) -> dict[str, str]:
    program, *arguments = docbeam("mcp", "-o", output)
    async with Client(StdioServerParameters(command=program, args=arguments, env=dict(os.environ))) as client:
        loop = asyncio.get_running_loop()

        def call(tool: tuple[str, dict[str, Any]]) -> None:
            assert not asyncio.run_coroutine_threadsafe(client.call_tool(*tool), loop).result().is_error

        return {
            name: await asyncio.to_thread(milliseconds, partial(call, tool)) for name, tool in tools.items()
        }


def get(session: requests.Session, url: str, path: str, parameters: dict[str, Any]) -> None:
    session.get(url + path, params=parameters).raise_for_status()


def run(output: Path, where: str) -> None:
    token = measure(docbeam("token", "--where", where)).output.strip()
    with api.open_index(output) as index, serving(output) as url, requests.Session() as session:
        found = features(index, where)
        tools = asyncio.run(over_mcp(output, {name: each.tool for name, each in found.items() if each.tool}))
        print(f"\n{output.name:24}{'CLI':>9}{'Python':>9}{'HTTP':>9}{'scoped':>9}{'MCP':>9}")
        for name, (command, python, route, _) in found.items():
            times = [
                command and milliseconds(partial(measure, docbeam(*command, "-o", output)), _COMMAND_ROUNDS),
                python and milliseconds(python),
            ]
            for bearer in (os.environ["DOCBEAM_TOKEN"], token):
                session.headers["Authorization"] = f"Bearer {bearer}"
                is_open = route and session.get(url + route[0], params=route[1]).ok  # not all are, to a scope
                times.append(is_open and milliseconds(partial(get, session, url, *route)))
            print(
                f"{name:24}" + "".join(f"{each or '':>9}" for each in [*times, tools.get(name)]), flush=True
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("outputs", nargs="+", type=Path, metavar="OUTPUT")
    parser.add_argument("--where", default="doc.language=en")
    options = parser.parse_args()
    os.environ["DOCBEAM_TOKEN"] = secrets.token_hex(32)
    for output in options.outputs:
        run(output, options.where)


if __name__ == "__main__":
    main()
