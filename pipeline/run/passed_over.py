"""Writes the names of the files that a run's listing did not take."""

import csv
import tempfile
from pathlib import Path

from docbeam.backends.catalog import listing_rules
from docbeam.backends.workspace import Workspace

PASSED_OVER_FILE = "PASSED_OVER.csv"


def write_passed_over(workspace: Workspace, run_id: str) -> None:
    """Each source starts with `/` or a scheme, so a spreadsheet takes none for a formula."""
    # Excel needs the byte order mark for Hangul.
    with tempfile.NamedTemporaryFile("w", encoding="utf-8-sig", newline="", prefix="docbeam-") as file:
        rows = csv.writer(file)
        rows.writerow(("source", "reason"))
        with workspace.catalog.reading() as db:
            rows.writerows(listing_rules.passed_over(db, run_id))
        file.flush()
        workspace.write(PASSED_OVER_FILE, Path(file.name))
