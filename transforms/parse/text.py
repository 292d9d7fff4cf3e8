"""What TXT and Markdown share: decoding, and cutting a text into blocks that spell it out exactly."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from docbeam.schemas.errors import DocumentError, ErrorCode
from docbeam.schemas.settings import MEGABYTE, Limits
from docbeam.schemas.text import canonical
from docbeam.transforms.parse.draft import WRAP, DraftBlock
from docbeam.transforms.parse.errors import no_text, too_much_text

Start = tuple[int, DraftBlock]  # a block that has no text yet, and the offset where it begins

# A file of millions of tiny paragraphs gets about this many blocks, of several paragraphs each.
_MOST_PARAGRAPHS = 100_000


def cut_into_blocks(text: str, starts: Iterable[Start]) -> list[DraftBlock]:
    if not text or text.isspace():
        raise no_text()
    return list(_fill(text, _thinned(text, starts)))


def decode(path: Path, encoding: str, limits: Limits) -> str:
    """The file's canonical text."""
    pieces, length = [], 0
    try:
        with path.open(encoding=encoding, newline="") as file:
            while piece := file.read(MEGABYTE):
                pieces.append(piece)
                if (length := length + len(piece)) > limits.characters:
                    raise too_much_text(limits)
    except UnicodeError:
        raise _undecodable(encoding) from None
    # English in UTF-16 is also valid UTF-8, with a NUL beside every letter.
    if pieces and pieces[0].count("\0") > 0.4 * len(pieces[0]):
        raise _undecodable(encoding)
    text = "".join(pieces).lstrip("\ufeff").rstrip("\x1a")  # DOS programs end a file with Ctrl-Z
    pieces.clear()
    return canonical(text).replace(WRAP, "\ufffd")


def _undecodable(encoding: str) -> DocumentError:
    return DocumentError(
        ErrorCode.TEXT_DECODE_FAILED,
        f"The text is not valid {encoding}. Save it as UTF-8, or name its encoding, "
        "such as --set parse.encoding=cp949 or --set parse.encoding=utf-16.",
    )


def _thinned(text: str, starts: Iterable[Start]) -> Iterator[Start]:
    shortest = len(text) // _MOST_PARAGRAPHS
    last_offset, last = 0, DraftBlock("paragraph", "")
    for offset, block in starts:
        plain = {last.kind, block.kind} <= {"paragraph", "list_item"}
        if not plain or offset - last_offset >= shortest or not offset:
            yield last_offset, last
            last_offset, last = offset, block
    yield last_offset, last
    yield len(text), DraftBlock("paragraph", "")


def _fill(text: str, starts: Iterator[Start]) -> Iterator[DraftBlock]:
    """Each block runs up to the next one's start, less the white space at its end."""
    (start, block), written, last = next(starts), 0, None
    for end, following in starts:
        if words := text[start:end].rstrip():
            if last:
                yield last
                block.gap, block.text, last = text[written:start], words, block
            else:
                block.text, last = text[:start] + words, block
            written = start + len(words)
        start, block = end, following
    if last:
        last.text += text[written:]
        yield last
