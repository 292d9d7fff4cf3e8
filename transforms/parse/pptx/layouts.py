"""What a placeholder takes from its slide's layout and master: its place and its bullets."""

from functools import cache

from docbeam.transforms.parse.office.drawing_text import BULLET_TAGS
from docbeam.transforms.parse.office.markup import A, Element, number
from docbeam.transforms.parse.office.package import Package
from docbeam.transforms.parse.pptx.order import Frame

P = "{http://schemas.openxmlformats.org/presentationml/2006/main}"

_ON_MASTER = {
    "ctrTitle": "title",
    "title": "title",
    "dt": "dt",
    "ftr": "ftr",
    "sldNum": "sldNum",
    "hdr": "hdr",
}


def placeholder_of(shape: Element) -> tuple[str, str] | None:
    """Its type and index, if the shape is a placeholder."""
    found = shape.find(f"*/{P}nvPr/{P}ph")
    return None if found is None else (found.get("type", "obj"), found.get("idx", "0"))


def frame_of(shape: Element) -> Frame | None:
    transform = shape.find(P + "xfrm")
    offset, extent = (
        shape.find(f"*/{A}xfrm/{A}{name}") if transform is None else transform.find(A + name)
        for name in ("off", "ext")
    )
    if offset is None or extent is None:
        return None
    left, top = (number(offset.get(name)) or 0 for name in ("x", "y"))
    return Frame(left, top, left + (number(extent.get("cx")) or 0), top + (number(extent.get("cy")) or 0))


class Inherited:
    """From the nearest of a placeholder's models that says."""

    def __init__(self, models: list[Element], text_style: Element | None = None) -> None:
        self.frame = next(filter(None, map(frame_of, models)), None)
        self._styles = [*(model.find(f"{P}txBody/{A}lstStyle") for model in models), text_style]
        self.bullet = cache(self._bullet)

    def _bullet(self, level: int) -> Element | None:
        levels = (style.find(f"{A}lvl{level + 1}pPr") for style in self._styles if style is not None)
        return next(
            (bullet for each in levels if each is not None for bullet in each.iterchildren(*BULLET_TAGS)),
            None,
        )


class Layouts:
    def __init__(self, package: Package) -> None:
        self._package = package
        self._root = cache(package.xml)
        self._inherited = cache(self._find)

    def inherited(self, slide: str, placeholder: tuple[str, str]) -> Inherited:
        return self._inherited(self._package.related(slide, "slideLayout"), *placeholder)

    def _find(self, layout: str | None, kind: str, index: str) -> Inherited:
        master = layout and self._package.related(layout, "slideMaster")
        on_layout, on_master = self._placeholders(layout), self._placeholders(master)
        general = _ON_MASTER.get(kind, "body")
        models = [
            *[shape for key, shape in on_layout if key[1] == index][:1],
            *[shape for key, shape in on_master if key[0] == general][:1],
        ]
        is_body = master and general == "body" and kind != "subTitle"
        return Inherited(
            models, self._root(master).find(f"{P}txStyles/{P}bodyStyle") if master and is_body else None
        )

    def _placeholders(self, part: str | None) -> list[tuple[tuple[str, str], Element]]:
        shapes = self._root(part).iterfind(f"{P}cSld/{P}spTree/{P}sp") if part else ()
        return [(key, shape) for shape in shapes if (key := placeholder_of(shape))]
