"""Counts a document's text as it is read, so that too much of it is refused early."""

from docbeam.schemas.settings import Limits
from docbeam.transforms.parse.draft import WRAP
from docbeam.transforms.parse.errors import too_much_text


class TextBudget:
    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._left = limits.characters

    def spend(self, characters: int) -> None:
        self._left -= characters
        if self._left < 0:
            raise too_much_text(self._limits)

    def take(self, text: str) -> str:
        """Count the text, and return it without the character that drafts reserve."""
        self.spend(len(text))
        return text.replace(WRAP, "\ufffd")
