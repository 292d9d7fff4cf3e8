"""Groups glyphs into runs, which are words on one baseline with no wide gap between them."""

import numpy as np

from docbeam.transforms.parse.pdf.content import Flags, Integers, PageContent
from docbeam.transforms.parse.pdf.geometry import Floats, rotate_rects, rotated_size
from docbeam.transforms.parse.pdf.glyphs import Glyphs, upright_glyphs, usable_glyphs
from docbeam.transforms.parse.pdf.model import Line
from docbeam.transforms.parse.pdf.patterns import is_math_font
from docbeam.transforms.parse.pdf.run_text import GlyphStyles, run_texts
from docbeam.transforms.parse.pdf.strikes import RunPlaces, struck_glyphs

# Type sizes.
ASCENT, DESCENT = 0.8, 0.2
_RUN_GAP = 0.75
_WIDEST_SPACE = 2.5
_SURE_SPACE = 0.4
_SPACE_AFTER_SHIFT = 0.15
_SPACE_BEFORE_SCRIPT = 0.2
_SCRIPT_GAP = 0.3
_MAX_KERN = 0.3  # a space that is overlapped by more is none
_EQUAL_SPACES = 0.04
_MAX_STEP_BACK = 1.5
_DIRECTION_JUMP = 4  # where the direction changes within a line, the next glyph may be several words away
_NEW_BASELINE = 0.62
_STACKED_SCRIPTS = 0.8
_SAME_BASELINE = 0.1
_SCRIPT_SHIFT = 0.15
_FULL_SIZE_RISE = 0.27  # of a digit that is raised without being made smaller
_STRETCH_SHIFT = 0.2
_REPEAT_OFFSET = 0.2
# Ratios of two type sizes.
SCRIPT_SIZE = 0.88
_DROP_CAPITAL = 3

_SHORT_RUN, _LONGEST_SUBSCRIPT = 6, 3  # glyphs
_STYLED_SHARE = 0.7  # of a run's glyphs, for it to be bold or italic
_UPRIGHT = 10  # degrees


def read_runs(content: PageContent) -> tuple[list[Line], int]:
    """Return the runs in content order, and the clockwise quarter turns that set most of them upright.

    The page's shapes, fields and outlines are turned likewise.
    """
    places = usable_glyphs(content)
    directions = (np.round(content.spans.angles / 90).astype(np.int64) % 4)[content.span_of[places]]
    counts = np.bincount(directions)
    main = int(counts.argmax()) if len(places) else content.rotation
    drawn = [*content.shapes, *content.fields, *content.strikes, *content.outlines]
    rotate_rects(drawn, main, content.width, content.height)
    runs: list[Line] = []
    for direction in np.flatnonzero(counts).tolist():
        found = _runs(
            content, upright_glyphs(content, places[directions == direction], direction), direction == main
        )
        if direction != main:
            rotate_rects(found, main - direction, *rotated_size(direction, content.width, content.height))
            for run in found:
                run.upright = False
        runs += found
    return _without_repeats(runs), main


def _breaks(glyphs: Glyphs) -> tuple[Flags, Flags]:
    """Return, for each glyph, whether it starts a run, and whether it starts a word."""
    size, smaller = (
        np.maximum(glyphs.size[1:], glyphs.size[:-1]),
        np.minimum(glyphs.size[1:], glyphs.size[:-1]),
    )
    gap = (glyphs.left[1:] - glyphs.right[:-1]) / size
    backwards = (glyphs.left[:-1] - glyphs.left[1:]) / size
    if (leftward := glyphs.right_to_left).any():
        either = leftward[1:] | leftward[:-1]
        apart = np.maximum(gap, (glyphs.left[:-1] - glyphs.right[1:]) / size)
        gap[either], backwards[either] = np.where(apart > _DIRECTION_JUMP, apart, 0)[either], 0
    rise = -np.diff(glyphs.baseline)
    shift = np.abs(rise) / size
    # From a subscript to the superscript over it, the measure is the letter that both belong to.
    base = size.copy()
    for back in range(1, min(_LONGEST_SUBSCRIPT + 1, len(size))):
        base[back:] = np.maximum(base[back:], size[:-back])
    is_stacked = (gap < 0) & (size < SCRIPT_SIZE * base) & (np.abs(rise) < _STACKED_SCRIPTS * base)
    starts_run = (
        ((shift > _NEW_BASELINE) & ~is_stacked)
        | ((size > _DROP_CAPITAL * smaller) & (shift > _SAME_BASELINE))
        | (gap > _RUN_GAP)
        | (backwards > _MAX_STEP_BACK)
    )
    adjacent = np.diff(glyphs.places) == 1
    spaced = (glyphs.after_space[1:] & (gap > -_MAX_KERN)) | (
        gap > np.where(adjacent, _SURE_SPACE, _SPACE_AFTER_SHIFT)
    )
    # PDFium supplies a space at many a change of baseline.
    at_script = (shift > _SAME_BASELINE) & (smaller < SCRIPT_SIZE * size)
    spaced &= (
        ~at_script
        | glyphs.before_space[:-1]
        | (gap > np.where(glyphs.size[1:] < size, _SPACE_BEFORE_SCRIPT, _SPACE_AFTER_SHIFT))
    )
    spaced &= ~_is_script_gap(glyphs, gap)
    starts_word = starts_run | spaced
    between = np.flatnonzero(starts_word)
    starts_run[between[_is_stretched(glyphs, between, gap) & (shift[between] < _STRETCH_SHIFT)]] = False
    return np.append(True, starts_run), np.append(True, starts_word)


def _is_script_gap(glyphs: Glyphs, gap: Floats) -> Flags:
    """Return which gaps are only the room that Word leaves between Hangul and digits or Latin letters."""
    is_hangul = (glyphs.codes >= ord("가")) & (glyphs.codes <= ord("힣"))
    is_typed = glyphs.before_space[:-1]
    types_spaces = 2 * np.count_nonzero(is_typed) > np.count_nonzero(glyphs.after_space)
    is_alnum = (glyphs.codes >= ord("0")) & (glyphs.codes <= ord("z"))
    at_change = (is_hangul[1:] & is_alnum[:-1]) | (is_hangul[:-1] & is_alnum[1:])
    found: Flags = at_change & ~is_typed & (gap < _SCRIPT_GAP) & types_spaces
    return found


def _is_stretched(glyphs: Glyphs, between: Integers, gap: Floats) -> Flags:
    """Return which spaces justification has widened: those equal to a neighbour, and not between figures."""
    widths = gap[between]
    same = np.abs(np.diff(widths)) < _EQUAL_SPACES
    evenly = np.append(same, False) | np.append(False, same) if len(widths) else same
    lettered = (glyphs.codes[between] > ord("9")) | (glyphs.codes[between + 1] > ord("9"))
    return evenly & lettered & glyphs.after_space[between + 1] & (widths > 0) & (widths < _WIDEST_SPACE)


def _runs(content: PageContent, glyphs: Glyphs, has_shapes: bool) -> list[Line]:
    starts_run, starts_word = _breaks(glyphs)
    starts, word_starts = np.flatnonzero(starts_run), np.flatnonzero(starts_word)
    ends = np.append(starts[1:], len(starts_run))
    run_of = np.cumsum(starts_run) - 1
    lengths = ends - starts

    fonts, font_of = content.spans.fonts, content.spans.font_of[glyphs.spans]
    # The glyph of median size stands for its run; in a short run, which may be mostly marks, the largest.
    by_size = np.argsort(run_of * 4096.0 + np.minimum(glyphs.size, 4095) + font_of * 1e-6, kind="stable")
    typical = by_size[np.where(lengths > _SHORT_RUN, starts + lengths // 2, ends - 1)]
    size, baseline = glyphs.size[typical], glyphs.baseline[typical]
    lefts, rights = np.minimum.reduceat(glyphs.left, starts), np.maximum.reduceat(glyphs.right, starts)
    bold = np.array([font.bold for font in fonts])[font_of] | content.spans.fake_bold[glyphs.spans]
    italic = np.array([font.italic for font in fonts])[font_of]

    rise, is_small = (
        (baseline[run_of] - glyphs.baseline) / size[run_of],
        glyphs.size < SCRIPT_SIZE * size[run_of],
    )
    in_math = np.array([is_math_font(font.name) for font in fonts])[font_of]
    is_digit = (glyphs.codes <= ord("9")) & (glyphs.codes >= ord("-")) & (lengths > _SHORT_RUN)[run_of]
    styles = GlyphStyles(
        raised=(is_small & (rise > _SCRIPT_SHIFT)) | (is_digit & (rise > _FULL_SIZE_RISE) & ~starts_word),
        lowered=is_small & (rise < -_SAME_BASELINE),
        struck=struck_glyphs(content, glyphs, RunPlaces(lefts, rights, baseline, size))
        if has_shapes
        else np.zeros(len(rise), bool),
        in_math=in_math,
        italic=italic,
    )
    texts, without_marks = run_texts(glyphs, starts_run, starts_word, styles)

    word_lefts = np.minimum.reduceat(glyphs.left, word_starts)
    word_edges = (
        np.stack([word_lefts, np.maximum.reduceat(glyphs.right, word_starts)], axis=1).ravel().tolist()
    )
    cuts = [*(2 * np.flatnonzero(starts_run[word_starts])).tolist(), len(word_edges)]
    columns = (
        lefts.tolist(),
        (baseline - ASCENT * size).tolist(),
        rights.tolist(),
        (baseline + DESCENT * size).tolist(),
        texts,
        size.round(1).tolist(),
        [fonts[font].name for font in font_of[typical].tolist()],
        (np.add.reduceat(bold, starts, dtype=np.int64) > _STYLED_SHARE * lengths).tolist(),
        (np.add.reduceat(italic, starts, dtype=np.int64) > _STYLED_SHARE * lengths).tolist(),
        glyphs.places[starts].tolist(),
        map(word_edges.__getitem__, map(slice, cuts, cuts[1:])),
        without_marks,
        glyphs.before_space[ends - 1].tolist(),
        (np.abs((content.spans.angles[glyphs.spans[starts]] + 45) % 90 - 45) < _UPRIGHT).tolist(),
        content.spans.faint[glyphs.spans[typical]].tolist(),
        content.spans.colours[glyphs.spans[typical]].tolist(),
    )
    return list(map(Line, *columns))


def _without_repeats(runs: list[Line]) -> list[Line]:
    """Keep one bold run for text that is printed twice, all but in the same place."""
    kept: list[Line] = []
    last: dict[str, Line] = {}
    for run in runs:
        first = last.get(run.text)
        if first and abs(first.left - run.left) < _REPEAT_OFFSET * run.size > abs(first.top - run.top):
            first.bold = True
        else:
            last[run.text] = run
            kept.append(run)
    return kept
