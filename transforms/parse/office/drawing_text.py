"""The text and tables of DrawingML, in which slides and a sheet's text boxes are written."""

from collections.abc import Callable, Iterator

from docbeam.schemas.document import Cell
from docbeam.transforms.parse.blocks.budget import TextBudget
from docbeam.transforms.parse.blocks.grid import flattened, table_item
from docbeam.transforms.parse.blocks.items import BlockItem
from docbeam.transforms.parse.blocks.numerals import spell
from docbeam.transforms.parse.blocks.runs import Run, joined
from docbeam.transforms.parse.blocks.tables import guess_header_rows
from docbeam.transforms.parse.docx.equations import equation_text
from docbeam.transforms.parse.draft import DraftBlock
from docbeam.transforms.parse.office.markup import MC, A, Element, is_true, number
from docbeam.transforms.parse.symbol_fonts import symbol_character, symbol_encoding

BULLET_TAGS = (A + "buNone", A + "buChar", A + "buBlip", A + "buAutoNum")

_RUN, _FIELD, _BREAK = A + "r", A + "fld", A + "br"
_MATH = "{http://schemas.microsoft.com/office/drawing/2010/main}m"
_SYMBOL_CODES = {A + "latin": range(0x21, 0x100), A + "sym": range(0xF020, 0xF100)}  # that each font draws
_SCHEMES = {
    "alphaLc": "lowerLetter",
    "alphaUc": "upperLetter",
    "romanLc": "lowerRoman",
    "romanUc": "upperRoman",
    "circleNum": "decimalEnclosedCircle",
}
_ENDINGS = {"ParenBoth": "({})", "ParenR": "{})", "Period": "{}."}
_LEVELS = 9


def children(element: Element) -> Iterator[Element]:
    """With the first branch in the place of each set of alternatives."""
    for child in element:
        if child.tag != MC + "AlternateContent":
            yield child
        elif len(child):
            yield from children(child[0])


def text_items(
    body: Element, budget: TextBudget, inherited_bullet: Callable[[int], Element | None] = lambda _: None
) -> list[BlockItem]:
    """A block for each paragraph of a text body. `inherited_bullet` is asked by level, from 0."""
    items = []
    counts: list[tuple[tuple[str, int], int] | None] = []  # by level: the running numbering, and its count
    for paragraph in body.iterchildren(A + "p"):
        if not (text := paragraph_text(paragraph)):
            continue
        properties = paragraph.find(A + "pPr")
        level = 0 if properties is None else min(max(number(properties.get("lvl")) or 0, 0), _LEVELS - 1)
        bullet = None if properties is None else next(properties.iterchildren(*BULLET_TAGS), None)
        if bullet is None:
            bullet = inherited_bullet(level)
        counts = [*counts, *[None] * _LEVELS][: level + 1]
        label, running, counts[level] = "", counts[level], None
        if bullet is not None and bullet.tag == A + "buAutoNum":
            rule = bullet.get("type", ""), number(bullet.get("startAt")) or 1
            count = running[1] + 1 if running and running[0] == rule else rule[1]
            label, counts[level] = _label(rule[0], count), (rule, count)
        elif bullet is not None and bullet.tag != A + "buNone":
            label = "•"
        text = budget.take(f"{label} {text}".lstrip())
        items.append(
            BlockItem(DraftBlock("list_item", text, level + 1) if label else DraftBlock("paragraph", text))
        )
    return items


def paragraph_text(paragraph: Element) -> str:
    runs = []
    for child in children(paragraph):
        if (tag := child.tag) in (_RUN, _FIELD):
            runs.append(_run(child))
        elif tag == _BREAK:
            runs.append(Run("\n"))
        elif tag == _MATH:
            runs.append(Run(equation_text(child)))
    return joined(runs).strip()


def table_items(table: Element, budget: TextBudget) -> list[BlockItem]:
    cells = []
    rows = table.findall(A + "tr")
    for row, element in enumerate(rows):
        for column, cell in enumerate(element.iterchildren(A + "tc")):
            if not (is_true(cell.get("hMerge")) or is_true(cell.get("vMerge"))):
                items = (
                    item for body in cell.iterchildren(A + "txBody") for item in text_items(body, budget)
                )
                spans = (max(number(cell.get(name)) or 1, 1) for name in ("rowSpan", "gridSpan"))
                cells.append(Cell(flattened(items)[0], row, column, *spans))
    has_text = any(cell.text for cell in cells)
    return [table_item(cells, guess_header_rows(cells, len(rows)))] if has_text else []


def _run(element: Element) -> Run:
    text = (element.findtext(A + "t") or "").replace("_x000B_", "\n")
    properties = element.find(A + "rPr")
    if properties is None:
        return Run(text)
    for font in properties.iterchildren(*_SYMBOL_CODES):
        if (encoding := symbol_encoding(font.get("typeface", ""))) is not None:
            text = text.translate(
                {code: symbol_character(encoding, code) for code in _SYMBOL_CODES[font.tag]}
            )
    is_raised = properties.get("baseline", "0").lstrip("0%")[:1].isdigit()
    return Run(text, is_raised, properties.get("strike", "noStrike") != "noStrike")


def _label(scheme: str, count: int) -> str:
    numerals = next((name for start, name in _SCHEMES.items() if scheme.startswith(start)), "decimal")
    pattern = next((pattern for end, pattern in _ENDINGS.items() if scheme.endswith(end)), "{}")
    return pattern.format(spell(count, numerals))
