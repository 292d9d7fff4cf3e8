"""Prints a comparison of two generations in two columns."""

import shutil
import unicodedata
from itertools import zip_longest
from typing import TYPE_CHECKING

from docbeam.pipeline.cli.runs import setting_changes
from docbeam.schemas.text import canonical, file_name

if TYPE_CHECKING:
    from docbeam.pipeline.generations.comparison import Comparison, RankedHit


def describe(comparison: "Comparison") -> str:
    width = max(30, (shutil.get_terminal_size((120, 24)).columns - 3) // 2)
    changed = [each for each in comparison.queries if each.changed]
    lines = []
    for each in changed:
        lines += [
            each.query,
            f"{_fitted(f'generation {comparison.old}', width)} | generation {comparison.new}",
        ]
        for rank, (old, new) in enumerate(zip_longest(each.old, each.new), 1):
            cells = _cell(rank, old, "-"), _cell(rank, new, "+")
            lines += [
                " | ".join(_fitted(text, width) for text in row).rstrip() for row in zip(*cells, strict=True)
            ]
        lines.append("")
    if changed:
        lines.append("- only in the old, + only in the new, (N) its rank on the other side.")
    firsts = sum(not (each.old and each.old[0].other_rank == 1) for each in changed)
    lines.append(
        f"From generation {comparison.old} to {comparison.new}, the hits changed for {len(changed):,} of "
        f"{len(comparison.queries):,} queries, and the first hit for {firsts:,}."
    )
    if means := comparison.mean_reciprocal_rank:
        lines.append(f"Mean reciprocal rank of the labelled documents: {means[0]:.3f} -> {means[1]:.3f}.")
    return "\n".join([*lines, *setting_changes(comparison.changed_settings)])


def _cell(rank: int, hit: "RankedHit | None", if_alone: str) -> tuple[str, str]:
    if hit is None:
        return "", ""
    mark = if_alone if hit.other_rank is None else "" if hit.other_rank == rank else f"({hit.other_rank})"
    page = f", page {hit.page_no}" if hit.page_no else ""
    return f"{mark:>4} {rank}. {canonical(file_name(hit.source))}{page}", f"        {hit.excerpt}"


def _fitted(text: str, width: int) -> str:
    """Cut or pad the text to so many columns of a terminal, where Hangul takes two."""
    used = 0
    for at, character in enumerate(text):
        columns = 2 if unicodedata.east_asian_width(character) in "WF" else 1
        if used + columns > width:
            return text[:at] + " " * (width - used)
        used += columns
    return text + " " * (width - used)
