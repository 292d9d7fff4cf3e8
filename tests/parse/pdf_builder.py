"""Builds small PDFs. Coordinates are in points from the top left corner, and `y` is a baseline."""

from contextlib import contextmanager

from PIL import Image
from reportlab.lib.utils import ImageReader, simpleSplit
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.cidfonts import UnicodeCIDFont
from reportlab.pdfbase.ttfonts import TTFont
from reportlab.pdfgen.canvas import Canvas

from docbeam.schemas.settings import Limits, ParseSettings
from docbeam.transforms.parse.assemble import assemble
from docbeam.transforms.parse.pdf import read_pdf

WIDTH, HEIGHT = 612, 792
ROMAN, BOLD, ITALIC, KOREAN = "Times-Roman", "Times-Bold", "Times-Italic", "HYSMyeongJo-Medium"
EMBEDDED = "Vera"  # comes with reportlab, and has ligatures
pdfmetrics.registerFont(UnicodeCIDFont(KOREAN))
pdfmetrics.registerFont(TTFont(EMBEDDED, "Vera.ttf"))

PROSE = (
    "The harbour pilots keep a log of every tide, and the log is copied each week into a ledger that "
    "the port office has kept for many years. Nobody reads the ledger until a ship runs aground."
)


def _font_for(text, font):
    return KOREAN if any("가" <= letter <= "힣" for letter in text) else font


class Pdf:
    def __init__(self, path, **options):
        self.path = path
        self.canvas = Canvas(str(path), pagesize=(WIDTH, HEIGHT), invariant=True, **options)

    def text(self, x, y, text, font=ROMAN, size=10):
        self.canvas.setFont(_font_for(text, font), size)
        self.canvas.drawString(x, HEIGHT - y, text)

    def centred(self, y, text, font=ROMAN, size=10):
        self.text(
            (WIDTH - pdfmetrics.stringWidth(text, _font_for(text, font), size)) / 2, y, text, font, size
        )

    def lines(self, x, y, lines, font=ROMAN, size=10):
        """Returns the baseline for whatever comes next."""
        for line in lines:
            self.text(x, y, line, font, size)
            y += 1.25 * size
        return y + size

    def paragraph(self, y, text=PROSE, x=72, width=468, size=10):
        return self.lines(x, y, simpleSplit(text, ROMAN, size, width), ROMAN, size)

    def rule(self, x0, y0, x1, y1):
        self.canvas.line(x0, HEIGHT - y0, x1, HEIGHT - y1)

    def rows(self, xs, y, rows, pitch=18):
        for number, row in enumerate(rows):
            for x, text in zip(xs, row, strict=False):
                self.text(x + 4, y + number * pitch + 13, text)

    def grid(self, xs, y, rows, pitch=18, sides=True):
        """A ruled table; `xs` has one more entry than there are columns."""
        self.rows(xs, y, rows, pitch)
        for number in range(len(rows) + 1):
            self.rule(xs[0], y + number * pitch, xs[-1], y + number * pitch)
        for x in xs if sides else xs[1:-1]:
            self.rule(x, y, x, y + len(rows) * pitch)

    def image(self, x, top, width, height, colour="navy"):
        self.canvas.drawImage(
            ImageReader(Image.new("RGB", (8, 8), colour)), x, HEIGHT - top - height, width, height
        )

    @contextmanager
    def turned(self, degrees, x, y):
        """Turns the page anticlockwise about (x, y), which inside is the point (0, HEIGHT)."""
        self.canvas.saveState()
        self.canvas.translate(x, HEIGHT - y)
        self.canvas.rotate(degrees)
        yield
        self.canvas.restoreState()

    def new_page(self):
        self.canvas.showPage()

    def save(self):
        self.canvas.save()
        return self.path

    def parse(self, **options):
        return parse(self.save(), **options)


def parse(path, assets_dir=None, limits=None, **settings):
    """In this process, which is quicker than the sandbox and shows where a failure comes from."""
    draft = read_pdf(path, ParseSettings(**settings), limits or Limits(), assets_dir)
    return assemble(draft, path.name, assets_dir)


def blocks_of(document, kind=None):
    return [block for segment in document.segments for block in segment.blocks if kind in (None, block.kind)]


def texts_of(document, kind=None):
    return [document.text[block.start : block.end] for block in blocks_of(document, kind)]


def wrapped_korean(path, paragraphs, width=260, keep_spaces=False):
    """Wraps at any syllable, as Korean word processors do. Returns the lines."""
    pdf, y, printed = Pdf(path), 72, []
    for paragraph in paragraphs:
        lines = [""]
        for letter in paragraph:
            # Only Hangul breaks inside a word: a Latin word or a number stays whole.
            may_break = lines[-1].endswith(" ") or "가" <= letter <= "힣"
            if letter != " " and may_break and pdfmetrics.stringWidth(lines[-1] + letter, KOREAN, 10) > width:
                lines.append("")
            lines[-1] += letter
        if y + 12.5 * len(lines) > HEIGHT - 72:
            pdf.new_page()
            y = 72
        y = pdf.lines(72, y, lines if keep_spaces else [line.rstrip() for line in lines], KOREAN)
        printed += lines
    pdf.save()
    return printed
