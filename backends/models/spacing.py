"""Tells whether a Korean line wrap falls between two words or inside one, with MeCab's Korean dictionary."""

from typing import Any, NamedTuple

from docbeam.backends.shared import per_process
from docbeam.schemas.text import canonical

# Part-of-speech tags that are written against what follows them: figures, prefixes and opening brackets;
_BINDS_FORWARD = ("SN", "XPN", "SSO")
# and against what precedes them: suffixes, particles, endings and the copula.
_BINDS_BACK = ("XS", "J", "E", "VCP")
_NUMERAL_AND_COUNTER = ("NR", "NNBC")
_COST_FACTOR = 800  # the dictionary's costs are log odds times this
_SPACE_BIAS = 0.6  # the dictionary is quick to see one rare word where there are two
_BY_GRAMMAR = -5.0


class _Morpheme(NamedTuple):
    end: int  # in bytes
    tag: str
    form: str


def space_odds(before: str, after: str) -> float:
    """The log odds that a space stands between two texts. Zero where both spellings are good Korean."""
    before, after = canonical(before), canonical(after)
    analysis, joined_cost = _analyse(before + after)
    if saved := joined_cost - _analyse(f"{before} {after}")[1]:
        return saved / _COST_FACTOR + _SPACE_BIAS
    # The same morphemes are found either way, so the rules of spelling decide.
    morphemes = [
        _Morpheme(int(end), tag, form) for end, tag, form in (line.split(" ", 2) for line in analysis)
    ]
    count = sum(each.end <= len(before.encode()) for each in morphemes)
    if not 0 < count < len(morphemes):
        return 0.0
    left, right = morphemes[count - 1 : count + 1]
    binds = (
        left.tag.startswith(_BINDS_FORWARD)
        or right.tag.startswith(_BINDS_BACK)
        or right.form[0] == "("
        or (left.tag, right.tag) == _NUMERAL_AND_COUNTER
        or all(each.tag == "NNG" and len(each.form) == 1 for each in (left, right))  # one noun, as a rule
    )
    return _BY_GRAMMAR if binds else 0.0


def _analyse(text: str) -> tuple[list[str], int]:
    """Return a line for each of the likeliest morphemes, and their cost."""
    *lines, cost = _tagger().parse(text).split("\n")
    return lines, int(cost)


@per_process
def _tagger() -> Any:
    """Threads may share it, since `parse` holds Python's lock. The dictionary is mapped, not loaded."""
    from mecab_ko import Tagger  # type: ignore[import-untyped]

    return Tagger("-F '%pe %f[0] %m\n' -U '%pe %f[0] %m\n' -E %pc")
