"""Pictures, charts and SmartArt."""

from collections import defaultdict
from collections.abc import Iterable

from docbeam.transforms.parse.office.markup import DIAGRAM, VML, A, C, Element, R, number
from docbeam.transforms.parse.office.number_formats import number_format
from docbeam.transforms.parse.office.package import Package

# The kinds of chart that came with Office 2016, such as waterfalls and tree maps.
_CX = "{http://schemas.microsoft.com/office/drawing/2014/chartex}"

PICTURE_TAGS = {A + "blip", VML + "imagedata"}
CHART, NEWER_CHART, SMART_ART = C + "chart", _CX + "chart", DIAGRAM + "relIds"

_LONGEST_SERIES = 50
_MOST_LABELS = 500


def picture_part(package: Package, source: str, picture: Element) -> str | None:
    return package.target(source, picture.get(R + "embed") or picture.get(R + "id"))


def chart_text(package: Package, source: str, chart: Element) -> str:
    part = package.target(source, chart.get(R + "id"))
    return chart_part_text(package.xml(part)) if part else ""


def chart_part_text(root: Element) -> str:
    """Its titles, then a line for each series, from the values that were stored for drawing it."""
    lines = [
        " ".join(_paragraphs(title) or _points(title).values())
        for title in root.iter(C + "title", _CX + "title")
    ]
    for series in root.iter(C + "ser"):
        name, labels, values = (_points(series.find(C + tag)) for tag in ("tx", "cat", "val"))
        lines += _series(" ".join(name.values()), labels, values)
        lines += (" ".join(_paragraphs(label)) for label in series.iter(C + "dLbl"))
    lines += (series.findtext(f"{_CX}tx/{_CX}txData/{_CX}v") or "" for series in root.iter(_CX + "series"))
    for data in root.iter(_CX + "data"):
        lines += _series("", _points(data.find(_CX + "strDim")), _points(data.find(_CX + "numDim")))
    return "\n".join(dict.fromkeys(filter(None, lines)))


def smart_art_text(package: Package, source: str, diagram: Element) -> str:
    """Each node before those under it. The file lists them in the order in which they were made."""
    part = package.target(source, diagram.get(R + "dm"))
    if part is None:
        return ""
    root = package.xml(part)
    nodes = {node.get("modelId", str(at)): node for at, node in enumerate(root.iter(DIAGRAM + "pt"))}
    under: dict[str | None, list[str]] = defaultdict(list)
    links = (link for link in root.iter(DIAGRAM + "cxn") if link.get("type", "parOf") == "parOf")
    for link in sorted(links, key=lambda link: number(link.get("srcOrd")) or 0):
        under[link.get("srcId")] += (link.get(name, "") for name in ("parTransId", "destId", "sibTransId"))
    nodes = nodes or {"": root}
    waiting = sorted(nodes, key=lambda key: nodes[key].get("type") != "doc")[::-1]
    lines = []
    while waiting:
        if (node := nodes.pop(key := waiting.pop(), None)) is not None:
            lines += _paragraphs(node)
            waiting += reversed(under[key])
    return "\n".join(lines)


def _series(name: str, labels: dict[int, str], values: dict[int, str]) -> Iterable[str]:
    """A long series gives its name, and its labels if they are words."""
    if len(values) <= _LONGEST_SERIES:
        points = (f"{labels.get(at, '')} {values.get(at, '')}".strip() for at in sorted({*labels, *values}))
        return [": ".join(filter(None, (name, ", ".join(points))))]
    words = [label for label in labels.values() if label[:1].isalpha()]
    return [name, ", ".join(dict.fromkeys(words[:_MOST_LABELS]))]


def _paragraphs(element: Element) -> list[str]:
    lines = (
        "".join(piece.text or " " * (piece.tag == A + "br") for piece in line.iter(A + "t", A + "br")).strip()
        for line in element.iter(A + "p")
    )
    return list(filter(None, lines))


def _points(element: Element | None) -> dict[int, str]:
    """By index. A label of several levels has the outer ones first."""
    points: dict[int, str] = {}
    if element is None:
        return points
    is_numeric = (
        element.tag in (C + "val", _CX + "numDim")
        or next(element.iter(C + "numCache", C + "numLit"), None) is not None
    )
    code = element.findtext(f".//{C}formatCode") or "General"
    for value in element.iter(C + "v", _CX + "v", _CX + "pt"):
        point = value if value.tag == _CX + "pt" else value.getparent()
        if value.text and point is not None:
            at = number(point.get("idx")) or 0
            text = _shown(value.text, point.get("formatCode", code)) if is_numeric else value.text
            points[at] = f"{text} {points.get(at, '')[:200]}".strip()
    return points


def _shown(text: str, code: str) -> str:
    try:
        return number_format(code).number(float(text))
    except ValueError:
        return text
