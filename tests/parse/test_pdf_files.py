"""Which PDFs open, which fail and how, and what every parsed one has in common."""

import pypdfium2
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from reportlab.lib.pdfencrypt import StandardEncryption

from docbeam.schemas.errors import DocumentError
from docbeam.schemas.settings import Limits, Settings
from docbeam.transforms.parse import parse_document
from tests.parse.pdf_builder import BOLD, HEIGHT, PROSE, ROMAN, WIDTH, Pdf, blocks_of, parse, texts_of

both_parsers = pytest.mark.parametrize("parser", ["pdfium", "pdfplumber"])


@pytest.fixture
def pdf(tmp_path):
    return Pdf(tmp_path / "a.pdf")


def code_of(path, **options):
    with pytest.raises(DocumentError) as caught:
        parse(path, **options)
    assert str(path.parent) not in caught.value.message
    return caught.value.code


def three_pages(pdf):
    for word in ("first", "second", "third"):
        pdf.paragraph(200, f"This is the {word} page. {PROSE}")
        pdf.new_page()
    return pdf.save()


def test_a_segment_a_page_through_the_sandbox(pdf):
    document = parse_document(three_pages(pdf), Settings())
    assert [segment.page_no for segment in document.segments] == [1, 2, 3]
    assert (
        document.text[document.segments[1].start : document.segments[1].end]
        == f"This is the second page. {PROSE}"
    )
    assert document.segments[0].page_size == (WIDTH, HEIGHT)
    box = document.segments[0].blocks[0].box
    assert (box.left, box.top) == (72, 192)


@both_parsers
def test_an_owner_password_opens_and_a_user_password_does_not(tmp_path, parser):
    owner = Pdf(tmp_path / "owner.pdf", encrypt=StandardEncryption("", ownerPassword="secret", canCopy=0))
    user = Pdf(tmp_path / "user.pdf", encrypt="secret")
    assert "third page" in parse(three_pages(owner), pdf_parser=parser).text
    assert code_of(three_pages(user), pdf_parser=parser) == "ENCRYPTED_DOCUMENT"


@pytest.mark.parametrize("share", [0, 0.1, 0.5, 0.9, 0.98])
def test_a_cut_off_file_fails(pdf, share):
    path = three_pages(pdf)
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    assert code_of(path) == "PARSE_FAILED"


def test_a_cut_off_update_fails_although_the_first_version_is_whole(pdf):
    path = three_pages(pdf)
    path.write_bytes(path.read_bytes() + b"3 0 obj\n<< /Type /Page /Contents")
    assert code_of(path) == "PARSE_FAILED"


@pytest.mark.parametrize("junk", [b"\0" * 5000, b"<html>download complete</html>" * 200])
def test_junk_after_a_whole_file_is_harmless(pdf, junk):
    path = three_pages(pdf)
    path.write_bytes(path.read_bytes() + junk)
    assert len(parse(path).segments) == 3


def test_a_file_with_both_ends_and_no_middle_fails(tmp_path):
    path = tmp_path / "a.pdf"
    path.write_bytes(b"%PDF-1.4\nnothing here\n%%EOF\n")
    assert code_of(path) == "PARSE_FAILED"


@both_parsers
@pytest.mark.parametrize("page", ["blank", "scan", "stamped scan"])
def test_no_searchable_text_needs_ocr(pdf, parser, page):
    if page != "blank":
        pdf.image(0, 0, WIDTH, HEIGHT)
    if page == "stamped scan":
        pdf.text(450, 780, "Scanned by the office")
    pdf.new_page()
    assert code_of(pdf.save(), pdf_parser=parser) == "OCR_REQUIRED"


@both_parsers
def test_scanned_pages_are_named_and_blank_ones_are_not(pdf, parser):
    pdf.paragraph(200)
    pdf.new_page()
    pdf.new_page()
    pdf.image(0, 0, WIDTH, HEIGHT)
    pdf.new_page()
    pdf.paragraph(300, "The end.")
    document = pdf.parse(pdf_parser=parser)
    assert [segment.text for segment in document.segments] == [PROSE, "", "", "The end."]
    assert document.unread_pages == [3]


def unmappable(path, with_readable_page):
    """A font that gives glyph numbers and no characters."""
    glyphs = "".join(f"{ord(letter) - 29:04x}" for letter in PROSE[:70])
    streams = [f"BT /F1 9 Tf 72 500 Td <{glyphs}> Tj ET", "BT /F2 10 Tf 72 500 Td (Readable words.) Tj ET"]
    fonts = (
        "/F1 << /Type /Font /Subtype /Type0 /BaseFont /Own /Encoding /Identity-H "
        "/DescendantFonts [<< /Type /Font "
        "/Subtype /CIDFontType2 /BaseFont /Own /DW 500 /CIDSystemInfo << /Registry (Adobe) "
        "/Ordering (Identity) "
        "/Supplement 0 >> >>] >> /F2 << /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>"
    )
    kids = "/Kids [3 0 R 4 0 R] /Count 2" if with_readable_page else "/Kids [3 0 R] /Count 1"
    objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        f"<< /Type /Pages {kids} /MediaBox [0 0 612 792] /Resources << /Font << {fonts} >> >> >>",
        *(f"<< /Type /Page /Parent 2 0 R /Contents {number} 0 R >>" for number in (5, 6)),
        *(f"<< /Length {len(stream)} >>\nstream\n{stream}\nendstream" for stream in streams),
    ]
    body = "".join(f"{number} 0 obj\n{text}\nendobj\n" for number, text in enumerate(objects, 1))
    path.write_text(f"%PDF-1.4\n{body}trailer\n<< /Root 1 0 R >>\n%%EOF\n")
    return path


@both_parsers
def test_a_page_of_unmappable_glyphs_has_no_text(tmp_path, parser):
    assert code_of(unmappable(tmp_path / "a.pdf", False), pdf_parser=parser) == "OCR_REQUIRED"
    document = parse(unmappable(tmp_path / "b.pdf", True), pdf_parser=parser)
    assert (document.text, document.unread_pages) == ("Readable words.", [1])


def test_limits(pdf):
    path = three_pages(pdf)
    assert code_of(path, limits=Limits(pages=2)) == "LIMIT_EXCEEDED"
    assert code_of(path, limits=Limits(characters=300)) == "LIMIT_EXCEEDED"
    assert len(parse(path, limits=Limits(pages=3, characters=700)).segments) == 3


def test_five_thousand_pages_are_read_to_the_last(pdf):
    for number in range(1, 5001):
        pdf.text(72, 50, f"Page {number}")
        pdf.new_page()
    last = pdf.parse().segments[-1]
    assert (last.page_no, last.text) == (5000, "Page 5000")


@both_parsers
@pytest.mark.parametrize("degrees", [90, 180, 270])
def test_a_rotated_page_reads_the_same_with_boxes_as_a_viewer_shows_them(pdf, tmp_path, parser, degrees):
    pdf.paragraph(pdf.paragraph(200), "A second paragraph.")
    upright = pdf.parse()
    rotated = pypdfium2.PdfDocument(pdf.path)
    rotated[0].set_rotation(degrees)
    rotated.save(tmp_path / "b.pdf")
    rotated.close()
    document = parse(tmp_path / "b.pdf", pdf_parser=parser)
    assert document.text == upright.text
    box, was = blocks_of(document)[0].box, blocks_of(upright)[0].box
    corner = {
        90: (HEIGHT - was.bottom, was.left),
        180: (WIDTH - was.right, HEIGHT - was.bottom),
        270: (was.top, WIDTH - was.right),
    }
    assert (box.left, box.top) == pytest.approx(corner[degrees], abs=1)


def test_text_outside_the_crop_box_is_not_on_the_page(pdf):
    pdf.canvas.setCropBox((100, 100, 400, 700))
    pdf.text(120, 300, "Shown.")
    pdf.text(450, 400, "Trimmed away.")
    document = pdf.parse()
    assert document.text == "Shown."
    assert blocks_of(document)[0].box.left == 20


WORDS = st.lists(
    st.sampled_from(["tide", "Ledger", "3.5", "(a)", "항구", "기록을", "Table 1:", "1.", "x=2"]),
    min_size=1,
    max_size=9,
)
TEXTS = st.tuples(
    st.integers(60, 300),
    st.integers(0, 20),
    WORDS,
    st.sampled_from([ROMAN, BOLD]),
    st.sampled_from([7, 10, 14]),
)
RULES = st.tuples(st.sampled_from([50, 200, 400]), st.sampled_from([140, 250, 400]), st.booleans())


@settings(derandomize=True, deadline=None, max_examples=120, suppress_health_check=list(HealthCheck))
@given(
    texts=st.lists(TEXTS, min_size=1, max_size=20, unique_by=lambda text: text[1]),
    rules=st.lists(RULES, max_size=10),
)
def test_any_layout_keeps_every_letter_and_exact_offsets(tmp_path, texts, rules):
    pdf = Pdf(tmp_path / "a.pdf")
    for x, row, words, font, size in texts:
        pdf.text(x, 160 + 15 * row, " ".join(words[:6]), font, size)
    for x, y, level in rules:
        pdf.rule(*((50, y, 560, y) if level else (x, 140, x, 480)))
    document = pdf.parse()
    printed = "".join(word for _, _, words, _, _ in texts for word in words[:6])
    assert sorted(filter(str.isalnum, document.text)) == sorted(filter(str.isalnum, printed))
    assert "\n\n".join(filter(None, texts_of(document))) == document.text
    assert parse(pdf.path) == document
