from reportlab.pdfbase import cidfonts, pdfmetrics
from reportlab.pdfgen.canvas import Canvas

from docbeam.schemas.settings import Settings
from docbeam.transforms.parse import parse_document
from docbeam.transforms.parse.pdf.sources import plumber
from tests.parse.pdf_builder import EMBEDDED, Pdf


def test_glyphs_that_no_installed_font_draws_are_still_read(tmp_path):
    """A font that is not embedded, set glyph by glyph, as word processors in Korea and Japan do."""
    text = "糎粍竏籵粁竰竡竓竕瓧瓩瓲瓰瓱瓸甅"
    pdfmetrics.registerFont(cidfonts.UnicodeCIDFont("HeiseiMin-W3"))
    canvas = Canvas(str(tmp_path / "a.pdf"))
    canvas.drawString(72, 600, "A Latin line.")
    canvas.setFont("HeiseiMin-W3", 10)
    for place, glyph in enumerate(text):
        canvas.drawString(72 + 10 * place, 500, glyph)
    canvas.save()
    assert parse_document(tmp_path / "a.pdf", Settings()).text == f"A Latin line.\n\n{text}"


def test_a_few_such_glyphs_among_other_text_are_read_too(tmp_path):
    pdfmetrics.registerFont(cidfonts.UnicodeCIDFont("HeiseiMin-W3"))
    canvas = Canvas(str(tmp_path / "a.pdf"))
    for line in range(10):
        canvas.drawString(72, 700 - 14 * line, "A Latin line.")
    canvas.setFont("HeiseiMin-W3", 10)
    canvas.drawString(72, 400, "糎")
    canvas.drawString(82, 400, "粍")
    canvas.save()
    assert parse_document(tmp_path / "a.pdf", Settings()).text.endswith("糎粍")


def test_spaces_that_outnumber_the_words_are_not_taken_for_lost_glyphs(tmp_path, monkeypatch):
    monkeypatch.setattr(plumber.Reader, "read_page", lambda *_: None)  # as when pdfminer gives up on a file
    pdf = Pdf(tmp_path / "a.pdf")
    pdf.text(72, 100, "The tide is high.", EMBEDDED)
    for place in range(30):
        pdf.text(72 + 10 * place, 200, " ", EMBEDDED)
    document = pdf.parse()
    assert (document.text, document.unread_pages) == ("The tide is high.", [])
