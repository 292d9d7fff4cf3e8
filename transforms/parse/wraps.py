"""Turns each `WRAP` mark into a space or into nothing."""

from docbeam.backends.models.spacing import is_word_break
from docbeam.transforms.parse.draft import WRAP, Draft


class WrapMender:
    def __init__(self, draft: Draft) -> None:
        self._draft = draft

    def mend(self, text: str) -> str:
        mended, *lines = text.split(WRAP)
        for line in lines:
            before, after = mended[-40:].split()[-1:], line.split()[:1]
            mended += " " * bool(before and after and is_word_break(before[0], after[0])) + line
        return mended
