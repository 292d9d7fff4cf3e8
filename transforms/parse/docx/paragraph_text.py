"""Collects the runs of one paragraph, and writes them in the notation of the canonical text."""

from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple

from docbeam.transforms.parse import notation
from docbeam.transforms.parse.blocks.runs import Run, in_notation
from docbeam.transforms.parse.office.markup import Element


class Piece(NamedTuple):
    text: str
    bold: bool = False
    raised: bool = False
    struck: bool = False


@dataclass
class ParagraphText:
    pieces: list[Piece] = field(default_factory=list)
    in_sequence: bool = False
    anchored: list[Element] = field(default_factory=list)
    all_bold: bool = True

    def add(self, piece: Piece) -> None:
        if piece.text:
            self.all_bold = self.all_bold and (piece.bold or piece.text.isspace())
            self.pieces.append(piece._replace(bold=self.all_bold))

    def written(self) -> tuple[str, int]:
        """Return the text, and how many characters at its start are bold."""
        groups = [
            Piece("".join(piece.text for piece in pieces), *style)
            for style, pieces in groupby(self.pieces, lambda piece: piece[1:])
        ]
        texts = in_notation([Run(group.text, group.raised, group.struck) for group in groups])
        bold = sum(len(text) for text, group in zip(texts, groups, strict=True) if group.bold)
        return "".join(texts).replace(2 * notation.STRIKE, ""), bold
