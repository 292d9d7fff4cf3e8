"""`docbeam history`, and the lines in which `status` shows a run."""

import json
import time
from typing import Any

from docbeam.pipeline.cli.common import (
    Commands,
    Options,
    duration,
    open_workspace,
    plural,
    show,
    show_json,
    tally,
)
from docbeam.schemas.errors import UsageError


def register(commands: Commands) -> None:
    parser = commands.add("history", "list past runs: their sources, changed settings and counts", _history)
    parser.add_argument("-n", type=int, default=20, metavar="N", help="how many (default: %(default)s)")


def _history(options: Options) -> int:
    from docbeam.pipeline.run.history import entries

    if options.n < 1:
        raise UsageError("-n must be at least 1.")
    with open_workspace(options) as workspace:
        found = entries(workspace, options.n)
    if options.json:
        show_json({"runs": found})
    else:
        show("\n".join(map(_past_run, reversed(found))) or "No run is on record.")
    return 0


def _past_run(run: dict[str, Any]) -> str:
    names = [*run.get("sources", ()), *run.get("named", ())]
    if more := run.get("named_count", 0) - len(run.get("named", ())):
        names.append(f"({more:,} not named here)")
    when = time.strftime("%Y-%m-%d %H:%M", time.localtime(run["started_at"]))
    state = run["state"] + (f" in {duration(run['seconds'])}" if run["seconds"] is not None else "")
    outcome = [
        f"{count:,} {name.replace('_', ' ')}" for name, count in run.get("documents", {}).items() if count
    ]
    if run.get("embedded"):
        outcome.append(f"{plural(run['embedded'], 'text')} embedded")
    lines = [
        f"{when}  {' '.join([run['command'], *names])}",
        f"generation {run['generation']}, {state}" + (f": {', '.join(outcome)}" if outcome else ""),
        *([f"failures: {tally(run['failures'])}"] if run.get("failures") else ()),
        *(["it did not do all that was asked (exit status 1)"] if run.get("exit_status") == 1 else ()),
        *setting_changes(run.get("changed_settings", {})),
    ]
    return "\n    ".join(lines)


def setting_changes(changes: dict[str, dict[str, Any]]) -> list[str]:
    return [f"{key}: {_value(change['from'])} -> {_value(change['to'])}" for key, change in changes.items()]


def _value(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def live_run(run: dict[str, Any]) -> str:
    so_far = ", ".join(f"{count:,} {state}" for state, count in run["documents"].items())
    age = duration(time.time() - run["started_at"])
    lines = [f"Run {run['run_id']} is {run['state']}: {so_far or 'starting'}. It began {age} ago."]
    if run["job_done"] and run["state"] == "detached":
        lines.append("Its job is done. `docbeam finish` prunes, promotes and writes the report.")
    elif run["listing"]:
        lines.append("It is still listing its sources.")
    elif run["done"] < run["to_do"]:
        pace = "too few to tell the time left"
        if run["seconds_left"] is not None:
            pace = f"at {run['documents_per_minute']:,g} a minute; about {duration(run['seconds_left'])} left"
        lines.append(f"{run['done']:,} of {run['to_do']:,} documents are done, {pace}.")
    return "\n  ".join(lines)
