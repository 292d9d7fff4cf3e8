"""Spells runs out in the notation of the canonical text."""

import re
import unicodedata
from typing import NamedTuple

import numpy as np

from docbeam.schemas.text import canonical
from docbeam.transforms.parse import notation
from docbeam.transforms.parse.pdf.content import GAP, Flags
from docbeam.transforms.parse.pdf.glyphs import Glyphs

_CONTEXT = 40  # characters on either side of a superscript
# It opens with one class of characters, which `re` scans for several times as fast as for alternatives.
_MENDABLE = re.compile(
    f"[\ufb00-\ufb06\xad☑\U000f0000-\U0010ffffı{GAP}\u0338]"
    f"(?:(?<=ı)(?=[\u0300-\u036f])|(?<={GAP}){GAP}+|(?<=\u0338)\\S|(?<![ı{GAP}\u0338]))"
)
# The last are private to the Hangul word processor: title brackets, and numbers in boxes.
_MENDED = {"\xad": "-", "ı": "i", "☑": notation.CHECKED, "\U000f0854": "『", "\U000f0855": "』"}
_MENDED |= {chr(0xF02B1 + step): chr(ord("①") + step) for step in range(9)}


class GlyphStyles(NamedTuple):
    raised: Flags
    lowered: Flags
    struck: Flags
    in_math: Flags
    italic: Flags


def run_texts(
    glyphs: Glyphs, starts_run: Flags, starts_word: Flags, styles: GlyphStyles
) -> tuple[list[str], list[str]]:
    """Return each run's text, and the same with commas for its superscripts, or "" where it has none."""
    places = np.arange(len(starts_word)) + np.cumsum(starts_word)
    letters = np.full(places[-1] + 1, ord(" "), "<u4")
    letters[places] = glyphs.codes
    letters[places[starts_run] - 1] = ord("\n")
    page = letters.tobytes().decode("utf-32-le", "surrogatepass")

    style = styles.raised + 2 * styles.struck
    changes = np.flatnonzero(starts_run | np.append(True, style[1:] != style[:-1]))
    firsts, lasts = changes, np.append(changes[1:], len(style)) - 1
    firsts, lasts = firsts[style[changes] > 0].tolist(), lasts[style[changes] > 0].tolist()
    written, unmarked, done = [], [], 1
    for first, last in zip(firsts, lasts, strict=True):
        start, end = places[first], places[last] + 1
        text = plain = page[start:end]
        if styles.raised[first] and _is_numerator(glyphs, first, last, starts_word, styles):
            text = plain = text + "/"
        elif styles.raised[first]:
            before = page[max(start - _CONTEXT, 0) : start].rpartition("\n")[2]
            in_formula = bool(before) and _follows_variable(first, styles)
            after = page[end : end + _CONTEXT]
            if after[:1] == "/" and styles.lowered[last + 2 : last + 3].any():
                after = notation.FRACTION_SLASH + after[1:]
            text = notation.raised(before, text, after, in_formula=in_formula)
            plain = "," * len(text)
        if styles.struck[first]:
            text, plain = notation.struck(text), notation.struck(plain)
        written += [page[done:start], text]
        unmarked += [page[done:start], plain]
        done = end
    has_surrogates = bool(glyphs.codes.max() > 0xD7FF)
    texts = _finished("".join([*written, page[done:]]), has_surrogates)
    if not styles.raised.any():
        return texts, [""] * len(texts)
    without = _finished("".join([*unmarked, page[done:]]), has_surrogates)
    return texts, [plain if plain != text else "" for plain, text in zip(without, texts, strict=True)]


def _is_numerator(glyphs: Glyphs, first: int, last: int, starts_word: Flags, styles: GlyphStyles) -> bool:
    """Whether the raised glyphs belong to no letter, and stand over lowered ones."""
    is_over = (
        last + 1 < len(starts_word)
        and styles.lowered[last + 1]
        and glyphs.left[last + 1] < glyphs.left[last] + 1
    )
    return bool(is_over and (starts_word[first] or chr(glyphs.codes[first - 1]) in "(0123456789"))


def _follows_variable(first: int, styles: GlyphStyles) -> bool:
    base = first - 1
    while base > max(first - _CONTEXT, 0) and styles.lowered[base]:
        base -= 1
    return bool(styles.in_math[base] and styles.italic[base]) or bool(
        base < first - 1 and styles.italic[base]
    )


def _finished(page: str, has_surrogates: bool) -> list[str]:
    text = _MENDABLE.sub(_mended, canonical(page) if has_surrogates else page)
    return notation.with_superscripts_spelt(text.replace(2 * notation.STRIKE, "")).split("\n")


def _mended(match: re.Match[str]) -> str:
    found = match[0]
    if found[0] == "\u0338":  # TeX strikes a sign through before it prints it
        return unicodedata.normalize("NFC", found[::-1])
    if found[0] == GAP or (found >= "\U000f0000" and found not in _MENDED):
        return GAP
    return _MENDED.get(found) or unicodedata.normalize("NFKC", found)
