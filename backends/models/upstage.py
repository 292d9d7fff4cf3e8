"""Upstage Document Parse, which reads a PDF's layout on Upstage's servers."""

from msgspec import Struct
from urllib3 import encode_multipart_formdata

from docbeam.backends.models.endpoint import Body, Endpoint
from docbeam.backends.shared import per_process
from docbeam.schemas.settings import UpstageSettings


class Point(Struct):
    """As shares of the page's width and height."""

    x: float
    y: float


class Content(Struct):
    html: str


class Element(Struct):
    category: str
    page: int  # from 1, within what was sent
    content: Content
    coordinates: list[Point] | None = None


class Layout(Struct):
    elements: list[Element]


def read_layout(pdf: bytes, pages: int, settings: UpstageSettings) -> Layout:
    fields = {"model": settings.model, "ocr": "auto", "coordinates": "true", "output_formats": "['html']"}
    body = encode_multipart_formdata({**fields, "document": ("document.pdf", pdf, "application/pdf")})
    endpoint = _endpoint(settings)
    layout = endpoint.send("document-digitization", Body(*body), Layout)
    if not all(1 <= element.page <= pages for element in layout.elements):
        raise endpoint.error("named a page that it was not sent. Check upstage.url.")
    return layout


@per_process
def _endpoint(settings: UpstageSettings) -> Endpoint:
    return Endpoint("upstage", settings.url, settings)
