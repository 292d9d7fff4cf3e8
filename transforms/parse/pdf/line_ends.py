"""Decides whether a line carries on the paragraph above it."""

import re

from docbeam.transforms.parse.pdf.model import Line
from docbeam.transforms.parse.pdf.patterns import (
    BULLET,
    ENUMERATOR,
    KOREAN_SENTENCE_END,
    caption_start,
    ends_sentence,
    is_article,
)
from docbeam.transforms.parse.section_numbers import BARE_ARTICLE, section_number
from docbeam.transforms.parse.wording import HANGUL, KEYWORDS_LABEL

# Type sizes.
_FULL_ROOM, _JUSTIFIED_ROOM = 1.5, 0.6  # left at the end of a line that counts as full
_MIN_FULL_LENGTH, _MIN_RAGGED_LENGTH = 10, 12
_INDENT, _ALIGNED = 0.5, 0.6  # between the left edges of two lines
_CENTRED = 1 / 3  # between their middles
_FLUSH = 0.1  # between their right edges
_DISPLAY_PITCH = 1.6
_WIDE_PITCH = 2.0  # which a sentence that plainly goes on may bridge
_EXTRA_PITCH, _EXTRA_PITCH_MID_SENTENCE = 0.25, 0.45
_WORD_ROOM = 2  # beyond the next word's own length
# Ratios of two type sizes.
_HEADING_SIZE = 1.06  # to that of the text under it
_DISPLAY = 1.15  # to the body's
_SIZE_CHANGE, _SIZE_CHANGE_MID_SENTENCE = 0.085, 0.22

_RAGGED_RATIO = 3  # of a line's length to the room after it
_LONGEST_HEADING = 2  # lines
_DASHES = "-–—*∗o·"  # bullets that may also begin a line by chance
_PART_OF_DATE = re.compile(r"\b(?:19|20)\d\d\.(?: ?\d\d?\.)?$")  # as in 2020. 3. 11.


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
        self.is_full = self.room < _FULL_ROOM and self.length > _MIN_FULL_LENGTH
        self.is_korean = not last.text.isascii() and bool(HANGUL.search(last.text))
        in_date = self.is_full and line.text[0].isdigit() and bool(_PART_OF_DATE.search(last.text))
        self.is_ended = ends_sentence(last.text) and not (in_date and self.is_korean)
        # Korean has no small letters to show that a sentence goes on.
        is_korean_wrap = self.is_korean and self.is_full and self.room < _JUSTIFIED_ROOM
        self.mid_sentence = not self.is_ended and (line.text[0].islower() or is_korean_wrap)

    def continues(self, pitch: float, following: Line | None) -> bool:
        """`pitch` is the usual distance between lines of this size, and `following` the line after next."""
        if (
            self._is_spaced(pitch)
            or (BARE_ARTICLE.match(self.first.text) and not self.is_full)
            or self._changes_type()
            or self._starts_item()
            or self._ends_heading(following)
            or self._is_subheading(following)
        ):
            return False
        shift = (self.line.left - self.last.left) / self.size
        if abs(shift) > _INDENT and abs(self.line.x - self.last.x) < _CENTRED * self.size:
            # Centred lines; a short one over a long one is a heading over its text, unless both stand out.
            return (
                self.is_display
                or self.last.width > self.line.width / 2
                or bool(caption_start(self.first.text))
            )
        if (
            self.is_display
            and shift > _INDENT
            and abs(self.line.right - self.last.right) < _FLUSH * self.size
        ):
            return True  # set flush right, as a note in the margin may be
        if self._stops_short():
            return False
        if abs(shift) <= _ALIGNED or self.mid_sentence:
            return True
        if self.count == 1:  # an indented first line, or a hanging one
            return shift < 0 or self.is_full or not self.is_ended
        return shift < 0 and self.is_full and not self.is_ended

    def _is_spaced(self, pitch: float) -> bool:
        distance = (self.line.bottom - self.last.bottom) / self.size
        usual = max(pitch / self.size, _DISPLAY_PITCH if self.is_display else 0)
        if distance <= usual + (_EXTRA_PITCH_MID_SENTENCE if self.mid_sentence else _EXTRA_PITCH):
            return False
        is_aligned = abs(self.line.left - self.last.left) < _ALIGNED * self.size
        is_plain_wrap = self.mid_sentence and self.is_full and is_aligned and self.line.text[0].islower()
        return not (is_plain_wrap and distance < _WIDE_PITCH and self.last.text[-1].isalpha())

    def _changes_type(self) -> bool:
        if abs(self.line.size / self.size - 1) > (
            _SIZE_CHANGE_MID_SENTENCE if self.mid_sentence else _SIZE_CHANGE
        ):
            return True
        if self.line.bold == self.last.bold or (self.is_large and self.line.font == self.last.font):
            return False
        # A bold phrase may take up most of one line of a paragraph.
        return not (
            self.is_full and (self.mid_sentence or (self.count > _LONGEST_HEADING and not self.is_ended))
        )

    def _starts_item(self) -> bool:
        text, opening = self.line.text, self.first.text
        if BULLET.match(text):
            return text[0] not in _DASHES or text[0] == opening[0] or self.is_ended or not self.is_full
        if not _is_item(text):
            return is_article(text) and not self.mid_sentence
        if self.is_ended:
            return True
        if self.is_full and KOREAN_SENTENCE_END.match(text):
            return (
                opening.startswith("나.") and len(text) > len("다.") and self.line.left < self.first.left + 1
            )
        if caption_start(opening):
            return self.is_display or bool(caption_start(text))
        is_quantity = text[0].isdigit() and not ENUMERATOR.match(text) and self.is_full and _is_quantity(text)
        return not is_quantity and (self.is_display or _is_item(opening))

    def _ends_heading(self, following: Line | None) -> bool:
        """Whether a numbered heading ends here. It may fill its column, so the next line's look decides."""
        last, line = self.last, self.line
        if (
            self.count > _LONGEST_HEADING
            or line.text[0].islower()
            or not (number := section_number(self.first.text))
        ):
            return False
        is_long = line.right > last.right + (self.room - _INDENT) * self.size
        if (
            following
            and is_long
            and line.left - following.left > _INDENT * self.size
            and not _is_item(following.text)
        ):
            return True  # the indented first line of a paragraph
        if line.font != last.font and last.size > _HEADING_SIZE * line.size and line.text[0].isalpha():
            return True
        in_other_font = line.font != last.font and len(number.path) > 1
        leaves_bold = last.bold and not line.bold and number.scheme != "bracketed"
        return line.italic != last.italic or (self.room > _INDENT and (in_other_font or leaves_bold))

    def _is_subheading(self, following: Line | None) -> bool:
        """Whether the one line so far is a heading with no number, and no room under it."""
        last, line = self.last, self.line
        if self.count > 1 or not (
            last.text[0].isupper() and last.text[-1].isalpha() and line.text[0].isupper()
        ):
            return False
        if self.is_large or not following or following.font == last.font:
            return False
        if line.font == last.font:  # a section's name in capitals, over that of its first subsection
            return last.text.isupper() and not line.text.isupper() and not self.is_full
        return (
            line.font == following.font and self.room > _FULL_ROOM and not (last.italic or "," in last.text)
        )

    def _stops_short(self) -> bool:
        """Whether the next word would have fitted on the line."""
        if self.room <= _WORD_ROOM:
            return False
        text = self.line.text
        next_word = self.line.width / self.size * len(text.split(None, 1)[0]) / len(text)
        if self.room <= next_word + _WORD_ROOM or (self.mid_sentence and self.last.text[-1] == "-"):
            return False
        is_ragged_korean = self.is_korean and self.length > max(_RAGGED_RATIO * self.room, _MIN_RAGGED_LENGTH)
        is_heading = self.count == 1 and self.last.font != self.line.font
        return (
            self.is_ended
            or self.is_display
            or is_heading
            or not is_ragged_korean
            or _is_item(self.first.text)
        )


def _is_item(text: str) -> bool:
    return bool(
        ENUMERATOR.match(text) or section_number(text) or caption_start(text) or KEYWORDS_LABEL.match(text)
    )


def _is_quantity(text: str) -> bool:
    """Whether the number that begins a line is followed by a word in small letters, as in `6 months`."""
    number = section_number(text)
    return bool(number and number.words[:1].islower())
