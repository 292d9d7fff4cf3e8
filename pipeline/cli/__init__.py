"""The `docbeam` command. Each command imports what it needs only when it runs, so `--help` is instant."""

import argparse
import io
import logging
import os
import signal
import sys
from collections.abc import Sequence

from docbeam.pipeline.cli import evaluate, graph, index, ingest, parse, search, serve, stored
from docbeam.pipeline.cli.common import Commands, say
from docbeam.schemas.errors import DocbeamError, UsageError

_COULD_NOT_FINISH, _WRONG_USAGE = 1, 2


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="docbeam",
        description="Turn PDF, DOCX, TXT and Markdown files into a search index, and search it.",
        epilog="Exit status: 0 done, 1 could not finish, 2 wrong usage, 3 some documents failed.",
        allow_abbrev=False,
    )
    commands = Commands(parser)
    for module in (ingest, parse, search, stored, graph, index, evaluate, serve):
        module.register(commands)
    _quieten_libraries()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")  # Korean, also under cron's C locale
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        options = commands.parse(sys.argv[1:] if arguments is None else arguments)
        status: int = options.run(options)
        sys.stdout.flush()
    except DocbeamError as error:
        say(f"docbeam: {error}")
        return _WRONG_USAGE if isinstance(error, UsageError) else _COULD_NOT_FINISH
    except KeyboardInterrupt:
        say("docbeam: Stopped. The same command picks up where this one ended.")
        return _COULD_NOT_FINISH
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python complains at exit
        return _COULD_NOT_FINISH
    except OSError as error:
        place = f" ({error.filename})" if error.filename else ""
        say(
            f"docbeam: {error.strerror or error}{place}. Check that the output folder is writable and "
            "its disk has room, then run the same command again."
        )
        return _COULD_NOT_FINISH
    return status


def _quieten_libraries() -> None:
    """Only docbeam's own log is shown. DOCBEAM_DEBUG=1 shows everyone's."""
    debug = bool(os.environ.get("DOCBEAM_DEBUG"))
    handler = logging.StreamHandler()
    if not debug:
        handler.addFilter(logging.Filter("docbeam"))
        os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", str(not sys.stderr.isatty()))
        os.environ.setdefault("GRPC_VERBOSITY", "NONE")
        os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    logging.basicConfig(
        format="%(message)s", handlers=[handler], level=logging.INFO if debug else logging.ERROR
    )
    logging.captureWarnings(True)
    logging.getLogger("docbeam").setLevel(logging.DEBUG if debug else logging.INFO)
    # NumPy's own thread pool would only compete with ours.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
