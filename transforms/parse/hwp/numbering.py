"""Automatic numbers and bullets. The file holds only the rules, so the labels are counted out here."""

import re
from collections import defaultdict

from docbeam.transforms.parse.blocks.numerals import spell
from docbeam.transforms.parse.hwp.model import Document, Shape

_COUNTER = re.compile(r"\^(10|[1-9nN])")
_LONGEST_PATTERN = 100


class Numbering:
    def __init__(self, document: Document) -> None:
        self._numberings, self._bullets = document.numberings, document.bullets
        self._counts: dict[int, list[int]] = defaultdict(list)
        self.outline_id = 1

    def next_label(self, shape: Shape) -> str:
        if shape.head == "bullet":
            bullet = self._bullets.get(shape.list_id, "")
            return bullet if bullet > " " else "•"
        list_id = self.outline_id if shape.head == "outline" else shape.list_id
        levels, depth = self._numberings.get(list_id, []), shape.depth
        if depth >= len(levels):
            return ""
        counts = self._counts[list_id]
        del counts[depth + 1 :]
        if depth < len(counts):
            counts[depth] += 1
        counts += (level.start for level in levels[len(counts) : depth + 1])

        def counter(match: re.Match[str]) -> str:
            if match[1] in "nN":  # the whole path, as in 1.2.1
                return ".".join(map(str, counts)) + "." * (match[1] == "N")
            index = int(match[1]) - 1
            return spell(counts[index], levels[index].format) if index <= depth else ""

        return _COUNTER.sub(counter, levels[depth].pattern[:_LONGEST_PATTERN]).strip()
