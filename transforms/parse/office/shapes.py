"""What a shape on a slide or a sheet holds."""

from collections.abc import Callable
from functools import cache

from docbeam.transforms.parse.blocks.budget import TextBudget
from docbeam.transforms.parse.blocks.items import BlockItem
from docbeam.transforms.parse.draft import DraftBlock
from docbeam.transforms.parse.office import graphics
from docbeam.transforms.parse.office.drawing_text import table_items, text_items
from docbeam.transforms.parse.office.markup import A, Element, R, is_true
from docbeam.transforms.parse.office.package import Package

SHAPE_NAMES = {"sp", "cxnSp", "grpSp", "pic", "graphicFrame"}


def name_of(element: Element) -> str:
    return str(element.tag).rpartition("}")[2]


def is_hidden(shape: Element) -> bool:
    properties = shape.find("*/{*}cNvPr")
    return properties is not None and is_true(properties.get("hidden"))


class ShapeReader:
    def __init__(self, package: Package, budget: TextBudget) -> None:
        self._package, self._budget = package, budget
        self._chart_text = cache(lambda part: graphics.chart_part_text(package.xml(part)))

    def items(
        self, part: str, shape: Element, inherited_bullet: Callable[[int], Element | None] = lambda _: None
    ) -> list[BlockItem]:
        """The blocks of a shape that is no group. `part` is the one that holds it."""
        if (body := shape.find("{*}txBody")) is not None:
            return text_items(body, self._budget, inherited_bullet)
        if name_of(shape) == "pic":
            pictures = (graphics.picture_part(self._package, part, blip) for blip in shape.iter(A + "blip"))
            found = next(pictures, None)
            return (
                [BlockItem(DraftBlock("figure", ""), type="figure", picture=(self._package, found))]
                if found
                else []
            )
        return [
            item
            for each in shape.iterfind(f"{A}graphic/{A}graphicData/*")
            for item in self._graphic(part, each)
        ]

    def _graphic(self, part: str, graphic: Element) -> list[BlockItem]:
        if graphic.tag == A + "tbl":
            return table_items(graphic, self._budget)
        if graphic.tag == graphics.SMART_ART:
            text = graphics.smart_art_text(self._package, part, graphic)
            return [BlockItem(DraftBlock("figure", self._budget.take(text)), type="figure")]
        if graphic.tag in (graphics.CHART, graphics.NEWER_CHART) and (
            chart := self._package.target(part, graphic.get(R + "id"))
        ):
            return [BlockItem(DraftBlock("figure", self._budget.take(self._chart_text(chart))), type="chart")]
        return []
