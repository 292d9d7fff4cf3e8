"""Whether a line carries on the paragraph above it. Distances are in type sizes."""

from docbeam.transforms.parse.pdf.model import Line
from docbeam.transforms.parse.pdf.patterns import BULLET, ENUMERATOR, caption_start, ends_sentence
from docbeam.transforms.parse.section_numbers import section_number
from docbeam.transforms.parse.wording import HANGUL, KEYWORDS_LABEL

_DISPLAY = 1.15  # times the size of the body
_DASHES = "-–—*∗o·"  # bullets that may also begin a line by chance


class LineEnd:
    """The end of a paragraph so far, and the line under it. `right` is the right edge of their column."""

    def __init__(self, paragraph: list[Line], line: Line, right: float, body_size: float) -> None:
        self.first, self.last, self.line, self.count = paragraph[0], paragraph[-1], line, len(paragraph)
        last = self.last
        self.size = size = last.size
        self.room = (right - last.right) / size
        self.length = (last.right - last.left) / size
        self.is_large = size > _DISPLAY * body_size
        self.is_display = last.bold or self.is_large
        self.is_full = self.room < 1.5 and self.length > 10
        self.is_ended = ends_sentence(last.text)
        self.is_korean = bool(HANGUL.search(last.text))
        # Korean has no small letters to show that a sentence goes on.
        is_korean_wrap = self.is_korean and self.is_full and self.room < 0.6
        self.mid_sentence = not self.is_ended and (line.text[0].islower() or is_korean_wrap)

    def continues(self, pitch: float, following: Line | None) -> bool:
        """`pitch` is the usual distance between lines of this size, and `following` the line after next."""
        if (
            self._is_spaced(pitch)
            or self._changes_type()
            or self._starts_item()
            or self._ends_heading(following)
        ):
            return False
        shift = (self.line.left - self.last.left) / self.size
        if abs(shift) > 0.5 and abs(self.line.x - self.last.x) < self.size / 3:
            # Centred lines; a short one over a long one is a heading over its text, unless both stand out.
            return (
                self.is_display
                or self.last.width > self.line.width / 2
                or bool(caption_start(self.first.text))
            )
        if self._stops_short():
            return False
        if abs(shift) <= 0.6 or self.mid_sentence:
            return True
        if self.count == 1:  # an indented first line, or a hanging one
            return shift < 0 or self.is_full or not self.is_ended
        return shift < 0 and self.is_full and not self.is_ended

    def _is_spaced(self, pitch: float) -> bool:
        usual = max(pitch / self.size, 1.6 if self.is_display else 0)
        return (self.line.bottom - self.last.bottom) / self.size > usual + (
            0.45 if self.mid_sentence else 0.25
        )

    def _changes_type(self) -> bool:
        if abs(self.line.size / self.size - 1) > (0.22 if self.mid_sentence else 0.085):
            return True
        if self.line.bold == self.last.bold or (self.is_large and self.line.font == self.last.font):
            return False
        # A bold phrase may take up most of one line of a paragraph.
        return not (self.is_full and (self.mid_sentence or (self.count > 2 and not self.is_ended)))

    def _starts_item(self) -> bool:
        text, opening = self.line.text, self.first.text
        if BULLET.match(text):
            return text[0] not in _DASHES or text[0] == opening[0] or self.is_ended or not self.is_full
        if not _is_item(text):
            return False
        is_sibling = bool(caption_start(text)) if caption_start(opening) else _is_item(opening)
        return self.is_ended or self.is_display or is_sibling

    def _ends_heading(self, following: Line | None) -> bool:
        """A numbered heading may fill its column, and then only the look of the next line gives it away."""
        last, line = self.last, self.line
        if self.count > 2 or line.text[0].islower() or not (number := section_number(self.first.text)):
            return False
        is_long = line.right > last.right + (self.room - 0.5) * self.size
        if (
            following
            and is_long
            and line.left - following.left > self.size / 2
            and not _is_item(following.text)
        ):
            return True  # the indented first line of a paragraph
        in_other_font = line.font != last.font and len(number.path) > 1
        leaves_bold = last.bold and not line.bold and number.scheme != "bracketed"
        return line.italic != last.italic or (self.room > 0.5 and (in_other_font or leaves_bold))

    def _stops_short(self) -> bool:
        """Whether the next word would have fitted on the line."""
        text = self.line.text
        next_word = self.line.width / self.size * len(text.split(None, 1)[0]) / len(text)
        if self.room <= next_word + 2 or (self.mid_sentence and self.last.text[-1] == "-"):
            return False
        is_ragged_korean = self.is_korean and self.length > max(3 * self.room, 12)
        return self.is_ended or self.is_display or not is_ragged_korean or _is_item(self.first.text)


def _is_item(text: str) -> bool:
    return bool(
        ENUMERATOR.match(text) or section_number(text) or caption_start(text) or KEYWORDS_LABEL.match(text)
    )
