"""`docbeam search`."""

from docbeam.pipeline.cli.common import Commands, Options, open_workspace, show, show_json


def register(commands: Commands) -> None:
    parser = commands.add("search", "find the passages that match a query", _search)
    parser.add_argument("query", nargs="+", metavar="QUERY")
    parser.add_argument("-k", type=int, default=10, metavar="N", help="how many hits (default: %(default)s)")


def _search(options: Options) -> int:
    from docbeam.retrieval.search import Searcher

    with open_workspace(options) as workspace:
        result = Searcher(workspace).search(" ".join(options.query), options.k)
    if options.json:
        show_json(result)
        return 0
    for hit in result.hits:
        show(f"{hit.relevance_score:.2f} {hit.source}\n{hit.passage}\n")
    return 0
