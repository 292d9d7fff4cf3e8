"""What all commands share: their common options, and how they print."""

import argparse
import os
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any

import msgspec

from docbeam.pipeline.logs import CONTROL
from docbeam.pipeline.logs import say as say
from docbeam.schemas.errors import UsageError

if TYPE_CHECKING:
    from docbeam.backends.profile import Choices
    from docbeam.backends.workspace import Workspace
    from docbeam.schemas.index import Generation

Options = argparse.Namespace

_KINDS_TOLD = 10
_DEFAULT_OUTPUT = "docbeam-out"


class Commands:
    def __init__(self, parser: argparse.ArgumentParser) -> None:
        self._parser = parser
        self._subparsers = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)

    def add(
        self, name: str, summary: str, run: Callable[[Options], int], *, json: bool = True
    ) -> argparse.ArgumentParser:
        parser = self._subparsers.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        parser.set_defaults(run=run, beam_arguments=[])
        parser.add_argument(
            "-o", "--output", default=_DEFAULT_OUTPUT, metavar="DIR", help="default: %(default)s"
        )
        parser.add_argument("--profile", metavar="FILE", help="a TOML file of settings")
        parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help="one setting")
        parser.add_argument(
            "--log-format",
            choices=["text", "json"],
            default=os.environ.get("DOCBEAM_LOG_FORMAT", "text"),
            help="of standard error (default: DOCBEAM_LOG_FORMAT, or text)",
        )
        if json:
            parser.add_argument("--json", action="store_true", help="print JSON")
        return parser

    def parse(self, arguments: Sequence[str]) -> Options:
        command = self._subparsers.choices.get(arguments[0]) if arguments else None
        if command is None:
            return self._parser.parse_args(arguments)
        rest = list(arguments[1:])
        beam_arguments: list[str] = []
        if arguments[0] == "ingest" and command.parse_known_intermixed_args(rest)[1]:
            from docbeam.pipeline.runners import split_beam_arguments

            rest, beam_arguments = split_beam_arguments(rest, ours=command._option_string_actions)
        options = command.parse_args(rest) if "--" in rest else command.parse_intermixed_args(rest)
        options.beam_arguments = beam_arguments
        return options


def add_where(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--where",
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help="only documents with this metadata; also != < <= > >=; repeatable",
    )


def choices(options: Options, **flags: Any) -> "Choices":
    """`flags` are settings that have an option of their own."""
    from docbeam.backends.profile import Choices

    overrides: dict[str, Any] = {}
    for pair in options.set:
        key, equals, value = pair.partition("=")
        if not equals:
            raise UsageError("--set takes KEY=VALUE, such as --set chunk.size=800.")
        overrides[key.strip()] = value
    return Choices(
        options.profile, overrides | {key: value for key, value in flags.items() if value is not None}
    )


def open_workspace(options: Options, *, must_exist: bool = True, **flags: Any) -> "Workspace":
    from docbeam.backends.workspace import Workspace

    return Workspace.open(options.output, choices(options, **flags), must_exist=must_exist)


def chosen_generation(workspace: "Workspace", options: Options) -> "Generation | None":
    return workspace.searchable_generation(options.generation) if options.generation else None


def say_skipped(reasons: Iterable[str]) -> None:
    for reason in reasons:
        say(f"docbeam: {reason}")


def show(text: str) -> None:
    """A result, for people. A document's control characters must not drive their terminal."""
    print(CONTROL.sub(" ", text) if sys.stdout.isatty() else text)


def show_json(value: object) -> None:
    sys.stdout.flush()
    sys.stdout.buffer.write(msgspec.json.encode(value) + b"\n")


def common_options(options: Options) -> list[str]:
    """Return the options that a suggested command needs, to work on the same index with the same plug-ins."""
    output = ["-o", options.output] if options.output != _DEFAULT_OUTPUT else []
    return output + (["--profile", options.profile] if options.profile else [])


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.{0 if seconds >= 10 else 1}f} s"
    hours, minutes = divmod(round(seconds / 60), 60)
    return f"{hours:,} h {minutes} min" if hours else f"{minutes} min"


def tally(kinds: Iterable[str]) -> str:
    """Such as "3 .xml, 1 .csv", from the things or from a mapping of their counts. The rare are left out."""
    counts = Counter(kinds)
    told = [f"{count:,} {kind}" for kind, count in counts.most_common(_KINDS_TOLD)]
    return ", ".join(told + ["..."] * (len(counts) > _KINDS_TOLD))


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
