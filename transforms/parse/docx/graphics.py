"""Pictures, charts and SmartArt."""

import io
from pathlib import Path

from docbeam.transforms.parse.docx.markup import DIAGRAM, VML, A, C, Element, R
from docbeam.transforms.parse.docx.package import Package

PICTURE_TAGS = {A + "blip", VML + "imagedata"}
CHART, SMART_ART = C + "chart", DIAGRAM + "relIds"

_FORMATS = ("PNG", "JPEG", "GIF", "BMP", "TIFF", "WEBP")  # others would run outside programs
_LONGEST_SIDE = 4096
_MOST_PIXELS = 100_000_000
_LONGEST_SERIES = 50


def picture_part(package: Package, source: str, picture: Element) -> str | None:
    return package.target(source, picture.get(R + "embed") or picture.get(R + "id"))


def as_png(package: Package, part: str) -> bytes | None:
    """None for a damaged picture and for vector formats, which costs the document nothing else."""
    from PIL import Image, ImageOps

    try:
        data = package.read(part)
        with Image.open(io.BytesIO(data), formats=_FORMATS) as image:
            if image.width * image.height > _MOST_PIXELS:
                return None
            if image.format == "PNG" and max(image.size) <= _LONGEST_SIDE:
                image.verify()
                return data
            image.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE))
            upright = ImageOps.exif_transpose(image).convert("RGBA" if image.has_transparency_data else "RGB")
        png = io.BytesIO()
        upright.save(png, "PNG", compress_level=1, icc_profile=None)
        return png.getvalue()
    except Exception:  # Pillow's decoders raise a dozen unrelated types
        return None


def save_picture(png: bytes, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(png)


def chart_text(package: Package, source: str, chart: Element) -> str:
    """Its titles, then a line for each series, from the values that Word stored for drawing it."""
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
    """Word stores 4.4 as 4.4000000000000004."""
    try:
        return f"{float(text):.15g}"
    except ValueError:
        return text
