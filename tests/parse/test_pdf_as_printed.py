"""The text is what a reader of the page sees: fields, watermarks, line numbers, hidden and struck text."""

import pytest
from PIL import Image, ImageDraw
from reportlab.lib.colors import Color
from reportlab.lib.utils import ImageReader, simpleSplit
from reportlab.pdfbase.pdfmetrics import registerFont, stringWidth
from reportlab.pdfbase.ttfonts import TTFont

from tests.parse.pdf_builder import BOLD, HEIGHT, PROSE, ROMAN, WIDTH, Pdf, parse, texts_of

SIGNS = "Signs"  # of which only the glyphs that are used are embedded
registerFont(TTFont(SIGNS, "VeraBd.ttf", asciiReadable=False))

STORY = (
    f"{PROSE} Then the harbour master sends for it and reads the entries of that week aloud to the inquiry, "
    "which seldom finds anything wrong with them. The pilots are thanked for their care, the ledger goes "
    "back to its shelf, and the owners of the ship are left to argue with their insurers about the cost of "
    "the tugs. In the spring the channel is dredged again and the buoys are moved to follow it, so that the "
    "older pages describe a harbour which no longer exists, and which only the oldest pilots remember."
)


@pytest.fixture
def pdf(tmp_path):
    return Pdf(tmp_path / "a.pdf")


def flat(document):
    return " ".join(document.text.split())


def box(pdf, x, top, width, height, colour):
    pdf.canvas.setFillColor(colour)
    pdf.canvas.rect(x, HEIGHT - top - height, width, height, stroke=0, fill=1)
    pdf.canvas.setFillColor("black")


def pieces(pdf, y, parts):
    """Draw one line. A part is a text, or a text with `up`, `down` or `struck`."""
    x = 72
    for part in parts:
        text, style = (part, None) if isinstance(part, str) else part
        size, rise = {"up": (7, 4), "down": (7, -2)}.get(style, (10, 0))
        pdf.text(x, y - rise, text, size=size)
        width = stringWidth(text, ROMAN, size)
        if style == "struck":
            pdf.rule(x, y - 3, x + width, y - 3)
        x += width


@pytest.mark.parametrize("parser", ["pdfium", "pdfplumber"])
def test_form_fields_stand_beside_their_labels(pdf, parser):
    form = pdf.canvas.acroForm
    pdf.text(72, 200, "Vessel name:")
    form.textfield(name="name", value="Morning Star", x=150, y=HEIGHT - 205, width=150, height=16)
    pdf.text(72, 240, "Home harbour:")
    form.choice(name="port", value="Busan", options=["Busan", "Inchon"], x=150, y=HEIGHT - 245, height=16)
    for x, label, checked in ((72, "Pilot wanted", True), (250, "Tug wanted", False)):
        form.checkbox(name=label, checked=checked, x=x, y=HEIGHT - 283, size=12)
        pdf.text(x + 18, 280, label)
    pdf.text(72, 320, "Password:")
    form.textfield(name="key", value="anchor", fieldFlags="password", x=150, y=HEIGHT - 325, height=16)
    assert flat(pdf.parse(pdf_parser=parser)) == (
        "Vessel name: Morning Star Home harbour: Busan ☒ Pilot wanted ☐ Tug wanted Password:"
    )


def test_a_field_fills_its_blank_or_follows_the_label_over_it(pdf):
    pdf.text(72, 200, "The fee is __________ won a ton.")
    pdf.canvas.acroForm.textfield(name="fee", value="450", x=114, y=HEIGHT - 204, width=50, height=14)
    pdf.text(72, 260, "Remarks")
    pdf.canvas.acroForm.textfield(name="note", value="Arrives at dusk", x=72, y=HEIGHT - 282, height=16)
    assert flat(pdf.parse()) == "The fee is 450 won a ton. Remarks Arrives at dusk"


def slanted(pdf):
    with pdf.turned(45, 150, 420):
        pdf.canvas.setFillGray(0.8)
        pdf.text(0, HEIGHT, "CONFIDENTIAL", BOLD, 60)


def tiled(pdf):
    for x in range(40, WIDTH, 130):
        for y in range(100, HEIGHT, 90):
            with pdf.turned(30, x, y):
                pdf.canvas.setFillAlpha(0.2)
                pdf.text(0, HEIGHT, "CONFIDENTIAL", size=12)


def level(pdf):
    with pdf.turned(0, 90, 250):
        pdf.canvas.setFillColorRGB(1, 0.8, 0.8)
        pdf.text(0, HEIGHT, "CONFIDENTIAL", BOLD, 54)


@pytest.mark.parametrize("drawn_first", [True, False])
@pytest.mark.parametrize("watermark", [slanted, tiled, level])
def test_a_watermark_leaves_the_body_and_is_kept_once(pdf, watermark, drawn_first):
    texts = [f"{name} tide. {STORY}" for name in ("Spring", "Neap")]
    for text in texts:
        steps = [watermark, lambda pdf, text=text: pdf.paragraph(200, text)]
        for step in steps if drawn_first else steps[::-1]:
            step(pdf)
        pdf.new_page()
    assert texts_of(pdf.parse()) == [*texts, "CONFIDENTIAL"]


@pytest.mark.parametrize(("x", "step"), [(40, 1), (560, 1), (40, 5)])
def test_line_numbers_are_left_out(pdf, x, step):
    for number, line in enumerate(simpleSplit(f"{STORY} {STORY}", ROMAN, 12, 400), 1):
        pdf.text(100, 100 + 24 * number, line, size=12)
        if number % step == 0:
            pdf.text(x, 100 + 24 * number, str(number), size=9)
    assert flat(pdf.parse()) == f"{STORY} {STORY}"


def test_the_numbers_of_a_list_or_a_table_are_kept(pdf):
    rows = [(str(number), f"Berth {letter}", f"{9 + number}.5") for number, letter in enumerate("ABCDEFG", 1)]
    pdf.rows([72, 150, 300], 200, rows)
    assert pdf.parse().text.splitlines() == [" | ".join(row) for row in rows]


def white_on_white(pdf):
    pdf.canvas.setFillColor("white")
    pdf.text(72, 300, "secret")


def in_its_background_colour(pdf):
    box(pdf, 60, 285, 200, 25, "navy")
    pdf.canvas.setFillColor("navy")
    pdf.text(72, 300, "secret")


def unpainted(pdf):
    pdf.canvas.drawString(72, HEIGHT - 300, "secret", mode=3)


def transparent(pdf):
    pdf.canvas.setFillAlpha(0)
    pdf.text(72, 300, "secret")


def blacked_out(pdf):
    pdf.text(72, 300, "secret")
    box(pdf, 70, 290, 60, 13, "black")


def under_a_picture(pdf):
    pdf.text(72, 300, "secret")
    pdf.image(60, 280, 100, 30)


def clipped(pdf):
    path = pdf.canvas.beginPath()
    path.rect(300, 300, 50, 50)
    pdf.canvas.clipPath(path, stroke=0)
    pdf.text(72, 300, "secret")


def a_speck(pdf):
    pdf.text(72, 300, "secret", size=0.5)


@pytest.mark.parametrize("parser", ["pdfium", "pdfplumber"])
@pytest.mark.parametrize(
    "hide",
    [white_on_white, in_its_background_colour, unpainted, transparent, blacked_out, under_a_picture, clipped],
)
def test_text_that_cannot_be_seen_is_left_out(pdf, hide, parser):
    pdf.paragraph(200)
    hide(pdf)
    assert pdf.parse(pdf_parser=parser).text == PROSE


def test_a_speck_is_left_out(pdf):
    pdf.paragraph(200)
    a_speck(pdf)
    assert pdf.parse().text == PROSE


def test_only_the_covered_words_of_a_line_go(pdf):
    pdf.text(72, 200, "The fee is 300 won a ton.")
    left = 72 + stringWidth("The fee is ", ROMAN, 10)
    box(pdf, left - 1, 190, 17, 13, "white")
    pdf.text(left, 200, "450")
    assert pdf.parse().text == "The fee is 450 won a ton."


def test_white_on_a_banner_and_highlighted_text_are_kept(pdf):
    box(pdf, 60, 185, 300, 25, "navy")
    pdf.image(60, 235, 300, 25)
    pdf.canvas.setFillColor("white")
    pdf.lines(72, 200, ["On a banner.", " ", " ", " ", "On a picture."])
    pdf.canvas.setFillColor("black")
    pdf.text(72, 300, "Under a marker.")
    box(pdf, 70, 290, 100, 13, Color(1, 1, 0, alpha=0.3))
    assert flat(pdf.parse()) == "On a banner. On a picture. Under a marker."


def test_the_invisible_text_of_a_scan_is_kept(pdf):
    scan = Image.new("L", (WIDTH, HEIGHT), 255)
    ImageDraw.Draw(scan).text((72, 190), "High water at noon.")
    pdf.canvas.drawImage(ImageReader(scan), 0, 0, WIDTH, HEIGHT)
    pdf.canvas.drawString(72, HEIGHT - 200, "High water at noon.", mode=3)
    document = pdf.parse()
    assert (document.text, document.unread_pages) == ("High water at noon.", [])


@pytest.mark.parametrize(
    ("parts", "expected"),
    [
        (["It holds 3 x 10", ("6", "up"), " litres."], "It holds 3 x 10^6 litres."),
        (["A share of 10", ("-3", "up"), " in 40 m", ("2", "up"), "."], "A share of 10^-3 in 40 m^2."),
        (
            ["As Hartley", ("12", "up"), " found in 2019", ("3", "up"), "."],
            "As Hartley[12] found in 2019[3].",
        ),
        (["It gives off CO", ("2", "down"), " at night."], "It gives off CO2 at night."),
        (["On the 21", ("st", "up"), " of May."], "On the 21st of May."),
        (["A bolt of 2", ("1", "up"), "/", ("4", "down"), " inches."], "A bolt of 2 1/4 inches."),
        (["A bolt of ", ("3", "up"), "/", ("8", "down"), " inch."], "A bolt of 3/8 inch."),
        (["The fee is ", ("300", "struck"), "450 won."], "The fee is ~~300~~450 won."),
    ],
)
def test_raised_lowered_and_struck_runs(pdf, parts, expected):
    pieces(pdf, 200, parts)
    assert pdf.parse().text == expected


def test_struck_lines_get_one_pair_of_marks_and_an_underline_none(pdf):
    lines = ["ships pay a fee for each ton of cargo that they land at the quay", "on every day of the year"]
    for number, line in enumerate(lines):
        pieces(pdf, 200 + 12 * number, [(line, "struck")])
    pdf.text(72, 300, "Underlined words.")
    pdf.rule(72, 301.5, 146, 301.5)
    assert texts_of(pdf.parse()) == [f"~~{' '.join(lines)}~~", "Underlined words."]


def with_codes_renamed(path, renamed):
    """Make the embedded font claim other characters for some glyphs, as typesetters' fonts do."""
    data = path.read_bytes().replace(b"BitstreamVeraSans-Bold", b"AdvP4C4E51".ljust(22, b"0"))
    for character, claimed in renamed.items():
        data = data.replace(b"> <%04X>" % ord(character), b"> <%04X>" % ord(claimed))
    path.write_bytes(data)
    return path


@pytest.mark.parametrize(
    ("sign", "claimed", "read"), [("µ", "m", "μ"), ("±", "6", "±"), ("×", "\ue0f1", "×")]
)
def test_a_symbol_is_known_by_its_outline(tmp_path, sign, claimed, read):
    pdf = Pdf(tmp_path / "a.pdf", pageCompression=0)
    pdf.text(72, 200, "The dose was 50")
    pdf.text(143, 200, sign, SIGNS)
    pdf.text(155, 200, "each day.")
    document = parse(with_codes_renamed(pdf.save(), {sign: claimed}))
    assert (flat(document), document.warnings) == (f"The dose was 50 {read} each day.", [])


def test_a_glyph_that_cannot_be_known_is_a_gap_with_a_warning(tmp_path):
    pdf = Pdf(tmp_path / "a.pdf", pageCompression=0)
    pdf.text(72, 200, "The dose was 50")
    pdf.text(143, 200, "Æ", SIGNS)
    pdf.text(157, 200, "each day.")
    document = parse(with_codes_renamed(pdf.save(), {"Æ": "\ue0f1"}))
    assert flat(document) == "The dose was 50 \ufffd each day."
    assert [warning.code for warning in document.warnings] == ["CHARACTERS_UNREAD"]


def test_a_page_with_text_drawn_as_outlines_is_read_in_part_and_named(pdf):
    pdf.paragraph(200)
    for index in range(40):  # shapes that differ from each other and stand side by side, as letters do
        x, y, path = 72 + 8 * index, HEIGHT - 300, pdf.canvas.beginPath()
        path.moveTo(x, y)
        for step in range(3 + index % 6):
            path.curveTo(x + 6, y + step, x + 6, y + 9 - step, x + step % 2 * 3, y + 9 * (1 - step % 2))
        pdf.canvas.drawPath(path, stroke=0, fill=1)
    document = pdf.parse()
    assert (document.text, document.unread_pages) == (PROSE, [1])
