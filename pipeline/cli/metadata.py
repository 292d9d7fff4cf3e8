"""`docbeam metadata` and `docbeam values`: change the user's own metadata, and count it."""

from typing import Any

import msgspec

from docbeam.pipeline.cli.common import Commands, Options, add_where, open_workspace, say, show, show_json
from docbeam.schemas.errors import UsageError


def register(commands: Commands) -> None:
    add = commands.add("metadata", "show or change a document's own metadata", _metadata).add_argument
    add("document", metavar="DOCUMENT", help="its id or source")
    add("pairs", nargs="*", metavar="KEY=VALUE", help="a repeated key makes a list")
    add("--unset", action="append", default=[], metavar="KEY", help="remove this key; repeatable")
    parser = commands.add("values", "count the documents by key, or by the values of one key", _values)
    parser.add_argument("key", nargs="?", metavar="KEY", help="without one, the keys are counted")
    parser.add_argument("--limit", type=int, default=100, metavar="N", help="default: %(default)s")
    add_where(parser)


def _changes(options: Options) -> dict[str, Any]:
    values: dict[str, list[str]] = {}
    for pair in options.pairs:
        key, _, value = map(str.strip, pair.partition("="))
        if not (key and value):
            raise UsageError("Write KEY=VALUE, such as team=legal. `--unset KEY` removes a key.")
        values.setdefault(key, []).append(value)
    return dict.fromkeys(options.unset) | {key: own if own[1:] else own[0] for key, own in values.items()}


def _metadata(options: Options) -> int:
    changes = _changes(options)
    from docbeam.pipeline.metadata import change_metadata

    with open_workspace(options) as workspace:
        metadata = change_metadata(workspace, options.document, changes, merge=True)
    if options.json:
        show_json(metadata)
    elif metadata:
        show("\n".join(f"{key}: {msgspec.json.encode(value).decode()}" for key, value in metadata.items()))
    else:
        say("It has no metadata of yours.")
    return 0


def _values(options: Options) -> int:
    from docbeam.retrieval import counts

    with open_workspace(options) as workspace:
        found: list[Any] = (
            counts.value_counts(workspace, (), options.key, options.where, options.limit)
            if options.key
            else counts.key_counts(workspace, (), options.where, options.limit)
        )
    if options.json:
        show_json({"values" if options.key else "keys": found})
    elif found:
        show("\n".join(f"{count:>9,}  {name}" for name, count in map(msgspec.structs.astuple, found)))
    else:
        say("No document has any.")
    return 0
