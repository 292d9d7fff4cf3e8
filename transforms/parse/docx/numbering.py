"""Automatic numbering. The file holds only the rules, so the labels are counted out here as Word would."""

import re
from collections import defaultdict
from typing import NamedTuple

from docbeam.transforms.parse.blocks.numerals import spell
from docbeam.transforms.parse.docx.markup import W, child, is_on, value
from docbeam.transforms.parse.docx.styles import Look, Styles
from docbeam.transforms.parse.office.markup import Element, number

BULLET = "•"
_DEPTHS = range(9)
_LONGEST_PATTERN = 100


class Label(NamedTuple):
    text: str
    depth: int  # from 0


class _Level(NamedTuple):
    start: int = 1
    format: str = "decimal"
    pattern: str = ""
    restart_after: int | None = None  # counted from 1; 0 is never, and None is after any level above
    legal: bool = False
    style: str | None = None


class _List(NamedTuple):
    levels: dict[int, _Level]
    counts: dict[int, int]  # shared by the lists of one abstract definition, which count on together
    restarts: set[int]  # the levels that begin anew the first time this list uses them


class Numbering:
    def __init__(self, root: Element | None, styles: Styles) -> None:
        self._styles = styles
        self._abstract = _by_attribute(root, "abstractNum", "abstractNumId")
        self._instances = _by_attribute(root, "num", "numId")
        self._lists: dict[str, _List] = {}
        self._counts: dict[str | None, dict[int, int]] = defaultdict(dict)

    def next_label(self, look: Look) -> Label | None:
        if look.list_id == "0" or look.list_id not in self._instances:
            return None
        if look.list_id not in self._lists:
            self._lists[look.list_id] = self._read_list(look.list_id)
        levels, counts, restarts = self._lists[look.list_id]
        depth = look.list_level
        if depth is None:
            tied = (
                index for index, level in levels.items() if level.style and level.style == look.list_style
            )
            depth = next(tied, 0)
        if (level := levels.get(depth)) is None:
            return None

        counts[depth] = level.start if depth in restarts or depth not in counts else counts[depth] + 1
        restarts.discard(depth)
        for other, rule in levels.items():
            if other < depth:
                counts.setdefault(other, rule.start)
            elif other > depth and (rule.restart_after is None or depth < rule.restart_after):
                counts.pop(other, None)
        if level.format == "bullet":
            return Label(BULLET if level.pattern.strip() else "", depth)

        def counter(match: re.Match[str]) -> str:
            index = int(match[1]) - 1
            rule = levels.get(index, _Level())
            digits = level.legal and rule.format != "decimalZero"
            return spell(counts.get(index, rule.start), "decimal" if digits else rule.format)

        return Label(re.sub("%([1-9])", counter, level.pattern).strip(), depth)

    def _read_list(self, list_id: str) -> _List:
        instance = self._instances[list_id]
        abstract_id = value(instance, "abstractNumId")
        if link := value(self._abstract.get(abstract_id or ""), "numStyleLink"):
            linked = self._instances.get(self._styles.of_style(link).list_id or "")
            abstract_id = value(linked, "abstractNumId") or abstract_id
        definitions = _by_attribute(self._abstract.get(abstract_id or ""), "lvl", "ilvl")
        overrides = _by_attribute(instance, "lvlOverride", "ilvl")
        levels, restarts = {}, set()
        for depth in _DEPTHS:
            override = overrides.get(str(depth))
            replacement = child(override, "lvl")
            definition = definitions.get(str(depth)) if replacement is None else replacement
            if definition is None:
                continue
            levels[depth] = _read_level(definition)
            if (start := number(value(override, "startOverride"))) is not None:
                levels[depth] = levels[depth]._replace(start=start)
                restarts.add(depth)
        return _List(levels, self._counts[abstract_id], restarts)


def _by_attribute(parent: Element | None, tag: str, key: str) -> dict[str, Element]:
    return (
        {} if parent is None else {found.get(W + key) or "": found for found in parent.iterchildren(W + tag)}
    )


def _read_level(level: Element) -> _Level:
    formats = [value(found) for found in level.iter(W + "numFmt")]  # a custom one is followed by a fallback
    return _Level(
        start=number(value(level, "start")) or 0,
        format=(formats[-1] if formats else None) or "decimal",
        pattern=(value(level, "lvlText") or "")[:_LONGEST_PATTERN],
        restart_after=number(value(level, "lvlRestart")),
        legal=is_on(level, "isLgl"),
        style=value(level, "pStyle"),
    )
