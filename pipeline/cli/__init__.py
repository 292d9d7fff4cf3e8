"""The `docbeam` command. Each command imports what it needs only when it runs, so `--help` is instant."""

import argparse
import io
import logging
import os
import signal
import sys
from collections.abc import Sequence

from docbeam.pipeline import logs
from docbeam.pipeline.cli import (
    evaluate,
    graph,
    index,
    ingest,
    mcp,
    metadata,
    parse,
    process,
    runs,
    search,
    serve,
    stored,
    token,
)
from docbeam.pipeline.cli.common import Commands, say
from docbeam.schemas.errors import DocbeamError, UsageError

_COULD_NOT_FINISH, _WRONG_USAGE = 1, 2


class _ShowVersion(argparse.Action):
    """Looks it up only when asked, which spares every other command the search."""

    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        from importlib.metadata import version

        print(f"docbeam {version('docbeam')}")
        parser.exit()


def every_command() -> Commands:
    parser = argparse.ArgumentParser(
        prog="docbeam",
        description="Turn PDF, HWP, Office, HTML and text files into a search index, and search it.",
        epilog="Exit status: 0 done, 1 could not finish, 2 wrong usage, 3 some documents failed.",
        allow_abbrev=False,
    )
    parser.add_argument("--version", action=_ShowVersion, nargs=0, help="print docbeam's version and exit")
    commands = Commands(parser)
    for module in (ingest, parse, search, stored, runs, metadata, graph, index, evaluate, serve, token, mcp):
        module.register(commands)
    return commands


def main(arguments: Sequence[str] | None = None) -> int:
    process.quieten_libraries()
    process.collect_garbage_less_often()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")  # Korean, also under cron's C locale
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        options = every_command().parse(sys.argv[1:] if arguments is None else arguments)
        if options.log_format == "json":
            logs.use_json()
        status: int = options.run(options)
        sys.stdout.flush()
    except DocbeamError as error:
        say(f"docbeam: {error}", logging.ERROR)
        return _WRONG_USAGE if isinstance(error, UsageError) else _COULD_NOT_FINISH
    except KeyboardInterrupt:
        say("docbeam: Stopped. The same command picks up where this one ended.", logging.WARNING)
        return _COULD_NOT_FINISH
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python complains at exit
        return _COULD_NOT_FINISH
    except OSError as error:
        place = f" ({error.filename})" if error.filename else ""
        say(
            f"docbeam: {error.strerror or error}{place}. Check that the output folder is writable and "
            "its disk has room, then run the same command again.",
            logging.ERROR,
        )
        return _COULD_NOT_FINISH
    return status
