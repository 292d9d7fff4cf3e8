"""Reads what lies over a page's content: form fields, typed notes, strike-outs and boxes that cover text."""

import ctypes
from collections.abc import Iterator
from typing import Any

import pypdfium2
import pypdfium2.raw as pdfium

from docbeam.transforms.parse.notation import CHECKED, UNCHECKED
from docbeam.transforms.parse.pdf.content import Field
from docbeam.transforms.parse.pdf.geometry import Rect

_COVERING = {
    getattr(pdfium, f"FPDF_ANNOT_{name}")
    for name in ("SQUARE", "CIRCLE", "POLYGON", "LINE", "INK", "HIGHLIGHT", "STAMP", "FREETEXT", "REDACT")
}
_WANTED = {*_COVERING, pdfium.FPDF_ANNOT_WIDGET, pdfium.FPDF_ANNOT_STRIKEOUT}
_NOT_SHOWN = pdfium.FPDF_ANNOT_FLAG_HIDDEN | pdfium.FPDF_ANNOT_FLAG_NOVIEW
_PASSWORD, _PUSH_BUTTON = 1 << 13, 1 << 16  # field flags
_BOXES = (pdfium.FPDF_FORMFIELD_CHECKBOX, pdfium.FPDF_FORMFIELD_RADIOBUTTON)
_CHOICES = (pdfium.FPDF_FORMFIELD_COMBOBOX, pdfium.FPDF_FORMFIELD_LISTBOX)
_STRIKE_HEIGHT = 0.55  # of the way down the marked line, where viewers draw the stroke


class Annotations:
    def __init__(self, page: pypdfium2.PdfPage) -> None:
        self.fields: list[Field] = []
        self.strikes: list[Rect] = []
        self.covers: list[Rect] = []
        self._form = page.formenv
        self._left, _, _, self._top = page.get_bbox()
        for index in range(pdfium.FPDFPage_GetAnnotCount(page.raw)):
            annotation = pdfium.FPDFPage_GetAnnot(page.raw, index)
            kind = pdfium.FPDFAnnot_GetSubtype(annotation)
            if kind in _WANTED and not pdfium.FPDFAnnot_GetFlags(annotation) & _NOT_SHOWN:
                self._read(annotation, kind)
            pdfium.FPDFPage_CloseAnnot(annotation)

    def _read(self, annotation: Any, kind: int) -> None:
        edges = pdfium.FS_RECTF()
        pdfium.FPDFAnnot_GetRect(annotation, edges)
        box = self._box([edges.left, edges.right], [edges.top, edges.bottom])
        if kind == pdfium.FPDF_ANNOT_STRIKEOUT:
            for line in list(self._marked_lines(annotation)) or [box]:
                y = line.top + _STRIKE_HEIGHT * line.height
                self.strikes.append(Rect(line.left, y, line.right, y))
            return
        text = ""
        if kind == pdfium.FPDF_ANNOT_WIDGET:
            text = self._field_value(annotation)
        elif kind == pdfium.FPDF_ANNOT_FREETEXT:
            text = _string(pdfium.FPDFAnnot_GetStringValue, annotation, b"Contents")
        if text.strip() and box.area > 0:
            self.fields.append(Field(*box.edges, text))
        if kind in _COVERING:
            self.covers.append(box)

    def _box(self, xs: list[float], ys: list[float]) -> Rect:
        return Rect(min(xs) - self._left, self._top - max(ys), max(xs) - self._left, self._top - min(ys))

    def _marked_lines(self, annotation: Any) -> Iterator[Rect]:
        quad = pdfium.FS_QUADPOINTSF()
        for index in range(pdfium.FPDFAnnot_CountAttachmentPoints(annotation)):
            if pdfium.FPDFAnnot_GetAttachmentPoints(annotation, index, quad):
                yield self._box([quad.x1, quad.x2, quad.x3, quad.x4], [quad.y1, quad.y2, quad.y3, quad.y4])

    def _field_value(self, widget: Any) -> str:
        form = self._form
        kind = pdfium.FPDFAnnot_GetFormFieldType(form, widget) if form else -1
        if kind < 0:
            return _orphan_value(widget)
        if kind in _BOXES:
            state = _string(pdfium.FPDFAnnot_GetStringValue, widget, b"AS")
            is_on = state != "Off" if state else _value(form, widget) not in ("", "Off")
            return CHECKED if is_on else UNCHECKED
        if kind in _CHOICES:
            options = range(pdfium.FPDFAnnot_GetOptionCount(form, widget))
            chosen = (index for index in options if pdfium.FPDFAnnot_IsOptionSelected(form, widget, index))
            labels = [_string(pdfium.FPDFAnnot_GetOptionLabel, form, widget, index) for index in chosen]
            return ", ".join(labels) or _value(form, widget)
        is_secret = pdfium.FPDFAnnot_GetFormFieldFlags(form, widget) & _PASSWORD
        return _value(form, widget) if kind == pdfium.FPDF_FORMFIELD_TEXTFIELD and not is_secret else ""


def _value(form: Any, widget: Any) -> str:
    return _string(pdfium.FPDFAnnot_GetFormFieldValue, form, widget)


def _orphan_value(widget: Any) -> str:
    """Return the value of a field that is in no form, as happens when files are merged or split."""
    flags = ctypes.c_float()
    pdfium.FPDFAnnot_GetNumberValue(widget, b"Ff", flags)
    if int(min(abs(flags.value), 2**31)) & (_PASSWORD | _PUSH_BUTTON):
        return ""
    if state := _string(pdfium.FPDFAnnot_GetStringValue, widget, b"AS"):
        return UNCHECKED if state == "Off" else CHECKED
    return _string(pdfium.FPDFAnnot_GetStringValue, widget, b"V")


def _string(function: Any, *arguments: Any) -> str:
    """Call a PDFium function whose last two arguments receive UTF-16 text."""
    size = function(*arguments, None, 0)
    buffer = (ctypes.c_ushort * (size // 2 + 1))()
    function(*arguments, buffer, size)
    return bytes(buffer).decode("utf-16-le", "replace").rstrip("\0")
