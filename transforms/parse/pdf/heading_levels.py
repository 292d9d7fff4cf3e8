"""Gives each heading its level."""

import re

from docbeam.transforms.parse.pdf.heading_candidates import Candidate
from docbeam.transforms.parse.section_numbers import (
    ADDENDA,
    ARTICLE,
    BARE_ARTICLE,
    KOREAN_UNITS,
    SectionNumber,
)
from docbeam.transforms.parse.wording import ABSTRACT_LABEL, squash

_USUAL = re.compile(
    r"references?|bibliography|acknowledge?ments?|appendix|appendices|introduction|conclusions?"
    r"|참[고조]문헌|감사의글|사사|부록|서론|결론|저자(?:소개|약력)"
)
_CONTENTS = re.compile("(?:tableof)?contents|(?:표|그림)?(?:목차|차례)")
_STATUTE_UNITS = [*KOREAN_UNITS, "조"]  # from the outermost
_CLEARLY_LARGER = 3  # points

_Open = list[tuple[object, Candidate]]  # the headings that are open, each with its kind


def is_usual_name(text: str) -> bool:
    return bool(_USUAL.fullmatch(squash(text)))


def has_usual_name(candidate: Candidate) -> bool:
    text = candidate.passage.text
    return is_usual_name(text) and text[-1] != "." and not text[0].islower()


def set_levels(headings: list[Candidate]) -> None:
    """Set the levels. A heading closes an open one of its kind, and a new kind nests under larger type."""
    # An outline often hangs everything under one bookmark for the title.
    top = min((heading.outline_level for heading in headings if heading.outline_level), default=1)
    opened: _Open = []
    last_opened: dict[object, _Open] = {}
    for heading in headings:
        number = heading.number = heading.number or _statute_number(heading)
        kind = (number.scheme, len(number.path)) if number else (heading.face, heading.passage.text.isupper())
        kinds = [kind for kind, _ in opened]
        in_statute = number and number.scheme in _STATUTE_UNITS  # whose outline is often one flat list
        if kind in kinds and (number or not heading.outline_level):
            opened = opened[: kinds.index(kind)]
        elif heading.outline_level and not in_statute:
            opened = opened[: heading.outline_level - top]
        elif (
            number
            and number.path != (1,)
            and kind in last_opened
            and not any(other.number for _, other in opened)
        ):
            opened = last_opened[kind]  # some large words interrupted the sequence
        elif has_usual_name(heading) and all(
            other.style.size < heading.style.size + _CLEARLY_LARGER for _, other in opened
        ):
            opened = []
        else:
            while opened and not _nests(heading, opened[-1][1]):
                opened = opened[:-1]
        last_opened[kind], opened = opened, [*opened, (kind, heading)]
        heading.passage.kind, heading.passage.level = "heading", len(opened)


def _statute_number(heading: Candidate) -> SectionNumber | None:
    """Return a number that ranks an article under the chapters, and the addenda beside them."""
    text = heading.passage.text
    unit = "조" if ARTICLE.match(text) or BARE_ARTICLE.match(text) else "장" if ADDENDA.match(text) else None
    return SectionNumber(unit, (1,), text) if unit else None


def _nests(inner: Candidate, outer: Candidate) -> bool:
    if ABSTRACT_LABEL.match(outer.passage.text) or _CONTENTS.fullmatch(squash(outer.passage.text)):
        return not inner.number and inner.style < outer.style
    if inner.number and outer.number:
        if inner.number.scheme in _STATUTE_UNITS and outer.number.scheme in _STATUTE_UNITS:
            return _STATUTE_UNITS.index(inner.number.scheme) > _STATUTE_UNITS.index(outer.number.scheme)
        if inner.number.scheme == outer.number.scheme or len(inner.number.path) > 1:
            return len(inner.number.path) > len(outer.number.path)
        return inner.style.size <= outer.style.size and inner.number.scheme != "attachment"
    return (inner.style, inner.passage.text.isupper()) < (outer.style, outer.passage.text.isupper())
