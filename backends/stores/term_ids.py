"""A text's terms as 32-bit hashes. The catalog keeps them, so that each text is analysed only once.

First comes one id for each word, in the text's order and with the lowest bit set. The other terms follow, and
last the text's language. Whatever changes a text's terms needs a migration that sets the stored ids to null.
"""

from collections.abc import Sequence
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from docbeam.backends.stores.terms import analyse, language_term
from docbeam.schemas.text import Language, language_of

ID_TYPE = np.dtype("<u4")
STARTS_WORD = np.uint32(1)


def term_ids(text: str, *, is_query: bool = False) -> bytes:
    stems, others = analyse(text, is_query=is_query)
    ids = ids_of([*stems, *others, language_term(language_of(text))])
    ids[len(stems) :] ^= STARTS_WORD
    return ids.tobytes()


def ids_of(terms: Sequence[str]) -> NDArray[np.uint32]:
    """Return the id that each term has at the start of a word."""
    return np.fromiter(map(crc32, map(str.encode, terms)), ID_TYPE, len(terms)) | STARTS_WORD


def language_in(ids: bytes) -> Language:
    return "ko" if ids.endswith(_KOREAN) else "en"


def without_language(ids: bytes) -> bytes:
    return ids[: -ID_TYPE.itemsize]


def hex_terms(ids: bytes) -> str:
    """Return one text's terms for Tantivy, with spaces: each id, then each pair of adjacent words."""
    every = np.frombuffer(ids, ID_TYPE)
    words = every[every & STARTS_WORD == STARTS_WORD]
    pairs = words.repeat(2)[1:-1].data.hex(" ", 2 * ID_TYPE.itemsize)
    return f"{(every | STARTS_WORD).data.hex(' ', ID_TYPE.itemsize)} {pairs}"


def hex_term(term: str) -> str:
    return ids_of([term]).data.hex()


_KOREAN = (ids_of([language_term("ko")]) ^ STARTS_WORD).tobytes()
