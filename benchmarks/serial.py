"""The share of an ingest that one core must do alone, and how far a machine scales with it.

    python -m benchmarks.serial FOLDER...

The model and its tokeniser release Python's lock, and the parsers are other processes. All other CPU time of
the ingest's own process counts as serial, which errs on the high side.
Start-up is an ingest of one small file.
"""

import argparse
import json
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.measure import measure

_PROGRAM = "import sys; from benchmarks.serial import ingest; ingest(*sys.argv[1:])"


def ingest(source: str, output: str) -> None:
    """Run the command here, and print the CPU seconds that were serial, and all of them."""
    from docbeam.pipeline.cli import main, process

    process.quieten_libraries()  # ahead of NumPy, as in the command
    import psutil
    from onnxruntime import InferenceSession

    from docbeam.backends.models.sentence import SentenceModel

    in_model = []

    def timed(function):
        def call(*arguments):
            started = time.thread_time()
            result = function(*arguments)
            in_model.append(time.thread_time() - started)
            return result

        return call

    InferenceSession.run, SentenceModel._tokens = timed(InferenceSession.run), timed(SentenceModel._tokens)
    main(["ingest", source, "-o", output])
    this = psutil.Process()
    whole = sum(sum(each.cpu_times()[:4]) for each in [this, *this.children(recursive=True)])
    print(json.dumps([time.process_time() - sum(in_model), whole]))


def cpu_seconds(source: Path) -> tuple[float, float]:
    with tempfile.TemporaryDirectory() as output:
        return json.loads(
            measure([sys.executable, "-c", _PROGRAM, str(source), output]).output.splitlines()[-1]
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folders", nargs="+", type=Path, metavar="FOLDER")
    folders = parser.parse_args().folders
    with tempfile.NamedTemporaryFile("w", suffix=".txt") as small:
        print("Anna lives in Oslo.", file=small, flush=True)
        start_up = min(cpu_seconds(Path(small.name)) for _ in range(2))[0]
    print(f"start-up: {start_up:.1f} s")
    for folder in folders:
        serial, whole = cpu_seconds(folder)
        share = (serial - start_up) / (whole - start_up)
        speeds = ", ".join(f"{1 / (share + (1 - share) / cores):.0f}x on {cores} cores" for cores in (16, 64))
        print(
            f"{folder.name}: {serial:.1f} of {whole:.1f} CPU seconds, {serial / whole:.1%}; "
            f"without start-up {share:.1%}, which allows {speeds}",
            flush=True,
        )


if __name__ == "__main__":
    main()
