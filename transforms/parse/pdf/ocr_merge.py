"""Fills the holes in a page's own text with what OCR read there."""

from difflib import SequenceMatcher

from msgspec.structs import replace

from docbeam.transforms.parse.pdf.content import GAP
from docbeam.transforms.parse.pdf.geometry import Rect, bounding_box, x_range
from docbeam.transforms.parse.pdf.model import Line

_SAME_ROW = 0.5  # of the lower one's height, by which two boxes overlap


def with_recognised_text(runs: list[Line], recognised: list[Line], missing: list[Rect]) -> list[Line]:
    """Return the runs, with each recognised line that holds a missing part merged into those under it."""
    runs = runs.copy()
    for line in recognised:
        if not any(_meets(line, box) for box in missing):
            continue
        own = sorted((run for run in runs if _meets(line, run)), key=x_range)
        if own:
            box = bounding_box([line, *own])
            text = _merged(" ".join(run.text for run in own), line.text)
            main = max(own, key=lambda run: len(run.text))
            at = runs.index(own[0])
            runs[at] = replace(
                main, left=box.left, right=box.right, text=text, word_edges=[], without_marks=""
            )
            runs = [run for run in runs if run not in own]
        else:
            above = [run for run in runs if run.y < line.y and run.overlap_x(line) > 0]
            before = max(above, key=lambda run: (run.y, run.left), default=None)
            runs.insert(
                runs.index(before) + 1 if before else 0, replace(line, order=before.order if before else 0)
            )
    return runs


def _meets(line: Rect, box: Rect) -> bool:
    return line.overlap_x(box) > 0 and line.overlap_y(box) > _SAME_ROW * min(line.height, box.height)


def _merged(own: str, recognised: str) -> str:
    """Return the file's own characters, which are exact, and between them those that only OCR has."""
    ours, theirs = _spaced_letters(own.replace(GAP, "")), _spaced_letters(recognised)
    matcher = SequenceMatcher(
        None, [each[-1] for each in ours], [each[-1] for each in theirs], autojunk=False
    )
    letters: list[str] = []
    after_addition = False
    for kind, start, end, their_start, their_end in matcher.get_opcodes():
        kept, added = ours[start:end], theirs[their_start:their_end]
        if kind == "insert" or (kind == "replace" and GAP in own and len(added) > len(kept)):
            letters, after_addition = letters + added, True
            continue
        if after_addition and kind == "equal":  # our space there was only the hole
            kept[0] = added[0]
        letters, after_addition = letters + kept, False
    return "".join(letters).strip()


def _spaced_letters(text: str) -> list[str]:
    """Return each character, with the space ahead of it if there is one."""
    return [" " * (not index) + letter for word in text.split() for index, letter in enumerate(word)]
