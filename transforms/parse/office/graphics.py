"""Pictures, charts and SmartArt."""

from docbeam.transforms.parse.office.markup import DIAGRAM, VML, A, C, Element, R
from docbeam.transforms.parse.office.package import Package

PICTURE_TAGS = {A + "blip", VML + "imagedata"}
CHART, SMART_ART = C + "chart", DIAGRAM + "relIds"

_LONGEST_SERIES = 50


def picture_part(package: Package, source: str, picture: Element) -> str | None:
    return package.target(source, picture.get(R + "embed") or picture.get(R + "id"))


def chart_text(package: Package, source: str, chart: Element) -> str:
    """Its titles, then a line for each series, from the values that were stored for drawing it."""
    part = package.target(source, chart.get(R + "id"))
    if part is None:
        return ""
    root = package.xml(part)
    lines = [" ".join(_paragraphs(title) or _points(title).values()) for title in root.iter(C + "title")]
    for series in root.iter(C + "ser"):
        name, labels, values = (_points(series.find(C + tag)) for tag in ("tx", "cat", "val"))
        points = [f"{labels.get(index, '')} {_rounded(text)}".strip() for index, text in values.items()]
        shown = ", ".join(points) if len(points) <= _LONGEST_SERIES else ""
        lines.append(": ".join(filter(None, (" ".join(name.values()), shown))))
    return "\n".join(filter(None, lines))


def smart_art_text(package: Package, source: str, diagram: Element) -> str:
    part = package.target(source, diagram.get(R + "dm"))
    return "\n".join(_paragraphs(package.xml(part))) if part else ""


def _paragraphs(element: Element) -> list[str]:
    lines = (
        "".join(text.text or "" for text in line.iter(A + "t")).strip() for line in element.iter(A + "p")
    )
    return list(filter(None, lines))


def _points(element: Element | None) -> dict[str | None, str]:
    if element is None:
        return {}
    values = ((found.getparent(), found.text) for found in element.iter(C + "v"))
    return {point.get("idx"): text for point, text in values if point is not None and text}


def _rounded(text: str) -> str:
    """Office stores 4.4 as 4.4000000000000004."""
    try:
        return f"{float(text):.15g}"
    except ValueError:
        return text
