"""Reads fonts that name no characters, where their own codes are those of ASCII or Unicode."""

import numpy as np

from docbeam.transforms.parse.pdf.content import Integers, PageContent

# TeX's bitmap fonts keep ASCII's codes, with the ligatures in these places.
_TEX_LIGATURES = {11: 0xFB00, 12: 0xFB01, 13: 0xFB02, 14: 0xFB03, 15: 0xFB04}
_TEX_LIGATURES |= {code + 16: ligature for code, ligature in _TEX_LIGATURES.items()}
_MIN_IDEOGRAPHS, _MIN_SMALL_LETTERS = 6, 21
_SMALL_LETTER_SHARE = 0.4  # of the glyphs
_VOWEL_SHARE = (0.32, 0.55)  # of the small letters, in European languages


def trust_own_codes(content: PageContent) -> None:
    """Take the unmapped glyphs' codes for characters, if they read as text."""
    lost = content.unmapped & (content.codes != ord(" "))
    if lost.any() and _reads_as_text(content.codes[lost]):
        for code, ligature in _TEX_LIGATURES.items():
            content.codes[lost & (content.codes == code)] = ligature
        content.unmapped[:] = False


def _reads_as_text(codes: Integers) -> bool:
    if len(codes) >= _MIN_IDEOGRAPHS and ((codes >= 0x4E00) & (codes <= 0x9FFF)).all():
        return True
    small = codes[(codes >= ord("a")) & (codes <= ord("z"))]
    if len(small) < _MIN_SMALL_LETTERS or len(small) <= _SMALL_LETTER_SHARE * len(codes):
        return False
    return bool(_VOWEL_SHARE[0] < np.isin(small, list(b"aeiouy")).mean() < _VOWEL_SHARE[1])
