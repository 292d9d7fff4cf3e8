"""`docbeam eval`."""

from docbeam.pipeline.cli.common import (
    Commands,
    Options,
    chosen_generation,
    open_workspace,
    plural,
    say,
    say_skipped,
    show,
    show_json,
)


def register(commands: Commands) -> None:
    parser = commands.add("eval", "index a labelled set in BEIR's layout, and score search on it", _evaluate)
    parser.add_argument("folder", metavar="BEIR_DIR")
    parser.add_argument("--split", default="test", help="which of qrels/*.tsv (default: %(default)s)")
    parser.add_argument("--rerank", action="store_true", help="score with the cross-encoder")
    parser.add_argument("--generation", metavar="N", help="score this generation's model and settings")


def _evaluate(options: Options) -> int:
    from docbeam.pipeline.evaluate import evaluate
    from docbeam.pipeline.run.progress import Progress
    from docbeam.retrieval.evaluate.beir import LabelledSet

    labelled = LabelledSet(options.folder, options.split)
    with open_workspace(options, must_exist=bool(options.generation)) as workspace:
        generation = chosen_generation(workspace, options)
        scores = evaluate(
            workspace, labelled, generation=generation, rerank=options.rerank, progress=Progress(shown=True)
        )
    if options.json:
        show_json(scores)
    else:
        show(
            "\n".join(f"{name:10} {value:.4f}" for name, value in scores.items() if isinstance(value, float))
        )
        size = f"{scores['queries']:,} queries on {plural(scores['documents'], 'document')}"
        show(f"{size} in {scores['output']}.")
    say_skipped(scores["skipped"])
    if scores["failed"]:
        say(f"docbeam: {plural(scores['failed'], 'document')} failed; see FINAL_REPORT.json.")
    return 3 if scores["failed"] else 0
