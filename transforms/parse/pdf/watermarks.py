"""Takes watermarks out of the body. Their words are kept once, at the end of the last page that has them."""

from collections import defaultdict

import numpy as np

from docbeam.transforms.parse.draft import DraftBlock, DraftSegment
from docbeam.transforms.parse.pdf.content import GAP, Integers, PageContent
from docbeam.transforms.parse.pdf.model import Page

_SLANT = 8  # degrees from the horizontal or the vertical
_USUAL_SIZE = 10  # points, for a page that has no other text
# Times the size of the page's other text.
_LARGE_SLANTED, _LARGE_LEVEL = 2, 2.5
_MIN_LARGE_FAINT = 30  # points
# Shares of a group's glyphs that lie over other text.
_CROSSING_FAINT, _CROSSING_SLANTED, _CROSSING_PLAIN = 0.2, 0.3, 0.4
_CAP_HEIGHT = 0.65  # type sizes
_MIN_LETTERS = 2
_MIN_TILES = 3
_AXIS_LABELS = 5  # different words; this many small slanted ones label a chart
_MIDDLE = (0.2, 0.8)  # of the page's height
_SAMPLE = 300  # glyphs of a group that are compared with the rest of the page
_MAX_GROUPS = 20
_REPEATED_SHARE = 0.6  # of the pages
_FEW_FAINT_LINES = 3  # on a page; with more, pale type is the design of a form


class Watermarks:
    """Remembers a document's watermarks, since on some pages one crosses no text."""

    def __init__(self) -> None:
        self._known: set[tuple[int, ...]] = set()

    def take_from(self, content: PageContent) -> list[str]:
        """Mark the glyphs of the page's watermarks as unseen, and return their words."""
        spans = content.spans
        shown = np.flatnonzero((content.codes > ord(" ")) & ~content.unseen)
        if not len(shown):
            return []
        span_of = content.span_of[shown]
        slanted = np.abs((spans.angles + 45) % 90 - 45) > _SLANT
        is_large = spans.sizes > _LARGE_LEVEL * spans.sizes[span_of].min()
        if not (slanted | spans.faint | is_large).any():
            return []
        plain = span_of[~(slanted | spans.faint)[span_of]]
        if not len(plain):
            plain = span_of[~spans.faint[span_of]]
        body = float(np.sort(spans.sizes[plain])[len(plain) // 2]) if len(plain) else _USUAL_SIZE
        groups: dict[tuple[int, ...], list[int]] = defaultdict(list)
        for span in np.flatnonzero(slanted | spans.faint | (spans.sizes > _LARGE_LEVEL * body)).tolist():
            groups[round(spans.angles[span]), round(spans.sizes[span]), int(spans.faint[span])].append(span)
        taken = []
        for style, members in list(groups.items())[:_MAX_GROUPS]:
            in_group = np.isin(span_of, members)
            glyphs, words = shown[in_group], _words(content, members)
            key = (*style, *map(ord, "".join(sorted(set(words)))))
            if len(glyphs) and (
                key in self._known or _is_watermark(content, glyphs, shown[~in_group], words, body)
            ):
                self._known.add(key)
                content.unseen[glyphs] = True
                taken += words
        return list(dict.fromkeys(taken))


def _words(content: PageContent, spans: list[int]) -> list[str]:
    codes = content.codes[np.isin(content.span_of, spans) & ~content.unseen & ~content.unmapped]
    words = "".join(chr(code) if ord(" ") < code < 0xD800 else " " for code in codes.tolist()).split()
    return ["".join(words)] if all(len(word) == 1 for word in words) else words


def _is_watermark(
    content: PageContent, glyphs: Integers, others: Integers, words: list[str], body: float
) -> bool:
    if sum(map(str.isalnum, "".join(words))) < _MIN_LETTERS:
        return False
    span = content.span_of[glyphs[0]]
    size, is_faint = content.spans.sizes[span], content.spans.faint[span]
    crossing = _crossing_share(content, glyphs, others)
    is_tiled = len(words) >= _MIN_TILES * len(set(words))
    if abs((content.spans.angles[span] + 45) % 90 - 45) > _SLANT:
        if is_faint:
            return is_tiled or size > body or len(set(words)) < _AXIS_LABELS or crossing > _CROSSING_FAINT
        return bool(
            size > _LARGE_SLANTED * body or (crossing > _CROSSING_SLANTED and (is_tiled or size >= body))
        )
    if not is_faint:
        return crossing > _CROSSING_PLAIN and len(glyphs) > 2 * _MIN_LETTERS
    height = content.boxes[glyphs, 1::2].mean() / content.height
    is_banner = size > max(_LARGE_LEVEL * body, _MIN_LARGE_FAINT) and _MIDDLE[0] < height < _MIDDLE[1]
    is_banner = is_banner and any(map(str.isalpha, "".join(words)))
    return bool(crossing > _CROSSING_FAINT or (is_tiled and crossing > 0) or is_banner)


def _crossing_share(content: PageContent, glyphs: Integers, others: Integers) -> float:
    """Return the share of the glyphs that have the centre of another glyph inside them. A shadow is none."""
    glyphs = glyphs[:: len(glyphs) // _SAMPLE + 1]
    left, top, right, bottom = content.boxes[glyphs].T[:, :, None]
    spans = content.span_of[glyphs]
    if abs(content.spans.angles[spans[0]]) < 1:
        bottom = content.spans.origins[spans, 1:]
        top = bottom - _CAP_HEIGHT * content.spans.sizes[spans, None]
    x, y = (content.boxes[others, :2] + content.boxes[others, 2:]).T / 2
    inside = (left < x) & (x < right) & (top < y) & (y < bottom)
    is_shadowed = (inside & (content.codes[glyphs, None] == content.codes[others])).any(axis=1).all()
    return 0.0 if is_shadowed else float(inside.any(axis=1).mean())


def remove_repeated_faint_lines(pages: list[Page]) -> None:
    """Take out the pale lines that most pages have in the same place, even where they cross no text."""
    places: dict[tuple[str, int, int], set[int]] = defaultdict(set)
    faint = {page.number: [line for line in page.lines if line.faint] for page in pages}
    for number, lines in faint.items():
        for line in lines if len(lines) <= _FEW_FAINT_LINES else ():
            places[line.text, round(line.left), round(line.top)].add(number)
    least = max(2, _REPEATED_SHARE * len(pages))
    for page in pages:
        for line in faint[page.number]:
            if len(places[line.text, round(line.left), round(line.top)]) >= least and len(page.lines) > 1:
                page.lines.remove(line)
                page.watermarks += line.text.split()


def keep_watermarks_once(pages: list[Page], segments: list[DraftSegment]) -> None:
    kept = ""
    for page, segment in zip(reversed(pages), reversed(segments), strict=True):
        # A tile at the edge of the page may be cut short.
        whole = " ".join(page.watermarks)
        words = [word for word in dict.fromkeys(page.watermarks) if GAP not in word]
        words = [
            word for word in words if word not in kept and not any(word in other != word for other in words)
        ]
        if words and segment.blocks:
            kept += " " + whole
            segment.blocks.append(DraftBlock("paragraph", " ".join(words), is_margin=True))
