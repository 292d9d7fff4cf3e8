"""Tells whether a Korean line wrap falls between two words or inside one, with Kiwi's language model."""

from collections.abc import Iterable
from functools import cache, lru_cache
from typing import Any

# Part-of-speech tags that are written against what follows them: figures, prefixes and opening brackets;
_BINDS_FORWARD = ("SN", "XPN", "SSO")
# and against what precedes them: suffixes, particles, endings and the copula.
_BINDS_BACK = ("XS", "J", "E", "VCP")
_TIE = 0.01
_BY_GRAMMAR = -5.0


def space_odds(wraps: Iterable[tuple[str, str]]) -> list[float]:
    """The log odds that a space stands between each two words. Zero where both spellings are good Korean."""
    return [_odds(before, after) for before, after in wraps]


@lru_cache(maxsize=20_000)
def _odds(before: str, after: str) -> float:
    tokens, joined = _kiwi().analyze(before + after)[0]
    odds = float(_kiwi().analyze(f"{before} {after}")[0][1] - joined)
    if abs(odds) > _TIE:
        return odds
    # The model finds the same morphemes either way, so the rules of spelling decide.
    left = [token for token in tokens if token.start < len(before)][-1:]
    right = [token for token in tokens if token.start >= len(before)][:1]
    if not (left and right):
        return 0.0
    is_one_noun = all(token.tag == "NNG" and token.len == 1 for token in left + right)
    binds = left[0].tag.startswith(_BINDS_FORWARD) or right[0].tag.startswith(_BINDS_BACK) or after[0] == "("
    return _BY_GRAMMAR if binds or is_one_noun else 0.0


@cache
def _kiwi() -> Any:
    # A second and 230 MB, which text without Korean wraps never pays.
    from kiwipiepy import Kiwi  # type: ignore[import-untyped]

    return Kiwi(num_workers=1, load_default_dict=False, load_typo_dict=False, load_multi_dict=False)
