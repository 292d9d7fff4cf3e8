"""`docbeam mcp`."""

from contextlib import suppress

from docbeam.pipeline.cli.common import Commands, Options, add_where, open_workspace, say
from docbeam.schemas.errors import UsageError, missing_extra


def register(commands: Commands) -> None:
    summary = "serve the index to an agent, read-only, over standard input and output"
    add_where(commands.add("mcp", summary, _mcp, json=False))


def _mcp(options: Options) -> int:
    from docbeam.retrieval.preload import load_model_early

    load_model_early(options.output)
    try:
        from docbeam.retrieval.mcp import create_server
    except ModuleNotFoundError:
        raise missing_extra("`docbeam mcp`", "mcp") from None
    from docbeam.retrieval.index import Index

    with open_workspace(options) as workspace, suppress(KeyboardInterrupt):
        index = Index(workspace)
        server = create_server(index.scoped(options.where))
        try:
            if options.where:
                index.key_counts(where=options.where)
        except UsageError as doubt:  # it may be a slip, or the documents may be yet to come
            say(f"docbeam: {doubt}")
        server.run("stdio")
    return 0
