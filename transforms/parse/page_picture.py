"""Draws one page of a PDF. PDFium can crash, so this runs in the sandbox."""

import io
from contextlib import closing
from pathlib import Path


def draw_page(path: Path, page_no: int, longest_side: int) -> bytes:
    """A PNG file."""
    import pypdfium2

    with (
        closing(pypdfium2.PdfDocument(path)) as document,
        closing(document[page_no - 1]) as page,
        closing(page.render(scale=longest_side / max(page.get_size()))) as bitmap,
    ):
        picture = io.BytesIO()
        bitmap.to_pil().save(picture, "PNG", compress_level=1)
    return picture.getvalue()
