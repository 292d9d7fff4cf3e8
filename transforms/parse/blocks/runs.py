"""Joins a paragraph's runs into canonical text."""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from docbeam.transforms.parse import notation


class Run(NamedTuple):
    text: str
    raised: bool = False
    struck: bool = False


def joined(runs: Sequence[Run]) -> str:
    """The text of the runs, with those that are raised or struck in the canonical notation."""
    if not any(run.raised or run.struck for run in runs):
        return notation.with_superscripts_spelt("".join([run.text for run in runs])).replace(
            "☑", notation.CHECKED
        )
    styles = groupby((run for run in runs if run.text), lambda run: run[1:])
    groups = [Run("".join(run.text for run in group), *style) for style, group in styles]
    return "".join(in_notation(groups)).replace(2 * notation.STRIKE, "").replace("☑", notation.CHECKED)


def in_notation(groups: Sequence[Run]) -> list[str]:
    """The text of each run, where no two neighbours have the same style."""
    texts: list[str] = []
    for group, following in zip(groups, [*groups[1:], Run("")], strict=False):
        before = texts[-1] if texts else ""
        if group.raised:
            text = notation.raised(before, group.text, following.text)
        else:
            text = notation.with_superscripts_spelt(group.text, before)
        texts.append(notation.struck(text) if group.struck else text)
    return texts
