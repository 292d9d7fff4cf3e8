"""Reads a page from its picture, with the Tesseract program."""

import io
import math
import os
import re
import subprocess
from collections.abc import Iterator
from contextlib import closing
from itertools import groupby
from pathlib import Path
from statistics import median
from typing import NamedTuple

from PIL import Image

from docbeam.schemas.errors import DocumentError, ErrorCode
from docbeam.schemas.settings import Limits
from docbeam.schemas.text import canonical
from docbeam.transforms.parse.pdf.file import open_page, open_pdf
from docbeam.transforms.parse.pdf.model import Line

_DOTS_AN_INCH = 300
_MAX_PIXELS = 25_000_000
_LEAST_CONFIDENCE = 35  # of a line; below it, it is a picture read as letters
_SURE_CONFIDENCE = 80  # of a word
_SURE_SHARE, _FEW_LETTERS = 0.6, 8  # a reading with more sure letters than both is of an upright page
_LEAST_LINE_LENGTH = 2  # times its height
_INK_LEVEL = 160  # of 255
_SAME_SIZE = 1.3  # heights measured on a picture waver, and would make headings of body text
_WIDE_GAP = 1.5  # in type sizes
_WORD_ROW = re.compile(r"^5\t\d+\t(\d+\t\d+\t\d+)\t\d+\t(\d+)\t(\d+)\t(\d+)\t(\d+)\t([\d.]+)\t(.*)$", re.M)
_ANY_ROW = re.compile(r"^(?:.*\t){11}.*$", re.M)


class _Word(NamedTuple):
    line: str
    text: str  # with the space ahead of it, if there is one
    left: float
    top: float
    right: float
    bottom: float
    confidence: float


def read_page(path: Path, number: int, languages: str, limits: Limits) -> list[Line]:
    """Return runs of words, on the page turned upright from the way that a viewer shows it."""
    with closing(open_pdf(path, limits)) as document:
        if (page := open_page(document, number - 1)) is None:
            return []
        scale = min(_DOTS_AN_INCH / 72, math.sqrt(_MAX_PIXELS / math.prod(page.get_size())))
        with closing(page.render(scale=scale, grayscale=True)) as bitmap:
            picture = bitmap.to_pil().copy()
    words, turns = _upright_words(picture, languages, scale)
    lines = [list(line) for _, line in groupby(words, lambda word: word.line)]
    lines = [line for line in lines if median(word.confidence for word in line) >= _LEAST_CONFIDENCE]
    if not lines:
        return []
    body = median(_height(line) for line in lines for _ in line)
    runs: list[Line] = []
    for line in lines:
        size = body if 1 / _SAME_SIZE < _height(line) / body < _SAME_SIZE else _height(line)
        middle = median((word.top + word.bottom) / 2 for word in line)
        for run in _split_at_wide_spaces(line, _WIDE_GAP * size):
            runs.append(_run(run, middle, round(size, 1), len(runs), turns))
    return runs


def _upright_words(picture: Image.Image, languages: str, scale: float) -> tuple[list[_Word], int]:
    """Return the words, and the clockwise quarter turns at which Tesseract reads them best.

    Its own test of orientation needs another model and much text, and costs time on every upright page.
    """
    readings: list[tuple[int, int, list[_Word], int]] = []
    for turns in (0, 1, 3, 2):
        picture.rotate(-90 * turns, expand=True).save(data := io.BytesIO(), "PPM")
        words = list(_words(_recognise(data.getvalue(), languages, round(72 * scale)), scale))
        letters, sure = sum(len(word.text) for word in words), _sure_letters(words)
        readings.append((sure, -len(readings), words, turns))
        is_blank = not words and picture.histogram()[:_INK_LEVEL] == [0] * _INK_LEVEL
        if is_blank or sure > max(_SURE_SHARE * letters, _FEW_LETTERS):
            break
    *_, words, turns = max(readings)
    return words, turns


def _sure_letters(words: list[_Word]) -> int:
    """Count the letters that were read with confidence, in lines that run across the picture."""
    count = 0
    for _, group in groupby(words, lambda word: word.line):
        line = list(group)
        if line[-1].right - line[0].left > _LEAST_LINE_LENGTH * max(word.bottom - word.top for word in line):
            count += sum(len(word.text) for word in line if word.confidence >= _SURE_CONFIDENCE)
    return count


def _recognise(picture: bytes, languages: str, dots: int) -> str:
    # Mode 4 reads lines across the page. Tesseract's own layout analysis loses much Korean text.
    options = ["-l", languages, "--psm", "4", "--dpi", str(dots), "-c", "preserve_interword_spaces=1"]
    try:
        done = subprocess.run(
            ["tesseract", "stdin", "stdout", *options, "tsv", "txt"],
            input=picture,
            capture_output=True,
            env=os.environ | {"OMP_THREAD_LIMIT": "1"},  # the cores are shared out by document
        )
    except FileNotFoundError:
        raise _not_installed("Tesseract") from None
    if b"Failed loading language" in done.stderr:  # it would carry on with the other languages
        raise _not_installed(f"Tesseract's data for {languages}")
    if done.returncode:
        raise DocumentError(ErrorCode.PARSER_KILLED, "Tesseract broke off. Check free memory, and run again.")
    return canonical(done.stdout.decode(errors="replace"))


def _not_installed(what: str) -> DocumentError:
    message = f"OCR needs {what}. On Debian: apt install tesseract-ocr tesseract-ocr-kor."
    return DocumentError(ErrorCode.MODEL_UNAVAILABLE, message)


def _words(output: str, scale: float) -> Iterator[_Word]:
    """Yield the words. The table splits Korean into syllables, so spaces come from the plain text."""
    plain, at = _ANY_ROW.sub("", output), 0
    for line, *box, confidence, text in _WORD_ROW.findall(output):
        if text := text.strip():
            found = max(plain.find(text, at), at)
            left, top, width, height = (int(dots) / scale for dots in box)
            spaced = " " * (found > at) + text
            yield _Word(line, spaced, left, top, left + width, top + height, float(confidence))
            at = found + len(text)


def _height(line: list[_Word]) -> float:
    heights = sorted(word.bottom - word.top for word in line)
    return max(heights[len(heights) * 2 // 3], 1)


def _split_at_wide_spaces(line: list[_Word], gap: float) -> list[list[_Word]]:
    runs = [line[:1]]
    for word in line[1:]:
        if word.text[0] == " " and word.left - runs[-1][-1].right > gap:
            runs.append([])
        runs[-1].append(word)
    return runs


def _run(words: list[_Word], middle: float, size: float, order: int, turns: int) -> Line:
    edges: list[float] = []
    for word in words:
        if edges and word.text[0] != " ":
            edges[-1] = word.right
        else:
            edges += [word.left, word.right]
    text = "".join(word.text for word in words).strip()
    box = (min(edges), middle - size / 2, max(edges), middle + size / 2)
    return Line(*box, text, size, "", False, False, order, edges, "", False, True, turns=turns)
