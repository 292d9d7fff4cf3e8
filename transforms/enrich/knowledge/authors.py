"""Pairs the Korean and the Latin names of a paper's authors, by how they sound."""

import re
from collections.abc import Iterator, Sequence

# How each consonant and vowel of a syllable is written in Latin letters, by any of the usual systems.
_INITIALS = [
    "[gk]",
    "kk?|gg?",
    "n",
    "[dt]",
    "tt?|dd?",
    "[rlny]?",
    "m",
    "[bp]",
    "pp?|bb?",
    "sh?",
    "ss?",
    "[ylrw]?",
    "j|ch|z|g",
    "jj?|tch",
    "ch",
    "[kc]",
    "t",
    "p|f",
    "h",
]
_VOWELS = [
    "ah?|ar",
    "ae|ai|e|ay",
    "ya",
    "yae",
    "eo|u|o|ou|au|e",
    "e|ae|ay",
    "y?(?:eo|u|o|ou|oo|e)",
    "y?e|ae",
    "oh?|oo",
    "wa|oa",
    "wae",
    "oe|oi|oy|wae",
    "yo",
    "w?(?:u|oo|ou|o)h?",
    "w?(?:o|eo)",
    "we",
    "wi|wee|ui",
    "y?(?:u|oo|ou|ew)",
    "eu|u|oo",
    "e?ui|ee|i",
    "i|ee|y|yi|ie|hee",
]
_FINALS = {0: "", 1: "c?k|g", 4: "nn?", 7: "[td]", 8: "ll?|r", 16: "m", 17: "[pb]", 19: "[ts]", 21: "ng"}


def paired_names(korean: Sequence[str], latin: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Yield the pairs that can be told: by the same place in both lists, or else by a single match."""
    in_step = len(korean) == len(latin) and all(map(_has_surname, korean, latin))
    for place, name in enumerate(korean):
        matches = [each for each in latin if _sounds_like(name, each)]
        if len(matches) == 1 and sum(_sounds_like(other, matches[0]) for other in korean) == 1:
            yield name, matches[0]
        elif in_step and (not matches or latin[place] in matches):
            yield name, latin[place]


def _has_surname(korean: str, latin: str) -> bool:
    words = re.findall("[a-z]+", latin.lower())
    return any(re.fullmatch(_romanised(korean[0]), word) for word in words[:1] + words[-1:])


def _sounds_like(korean: str, latin: str) -> bool:
    surname, given = _romanised(korean[0]), [_romanised(syllable) for syllable in korean[1:]]
    initials = "".join(f"[{_first_letters(syllable)}]" for syllable in korean[1:])
    first_name = f"(?:{''.join(given)}|{initials})"
    letters = re.sub("[^a-z]", "", latin.lower())
    return bool(re.fullmatch(f"{first_name}{surname}|{surname}{first_name}", letters))


def _parts(syllable: str) -> tuple[str, str, str]:
    if not "가" <= syllable <= "힣":
        return re.escape(syllable), "", ""
    code = ord(syllable) - ord("가")
    return _INITIALS[code // 588], _VOWELS[code // 28 % 21], _FINALS.get(code % 28, "[a-z]{0,2}")


def _romanised(syllable: str) -> str:
    return "".join(f"(?:{part})" for part in _parts(syllable))


def _first_letters(syllable: str) -> str:
    initial, vowel, _ = _parts(syllable)
    return "".join(re.findall("[a-z]", initial + vowel * initial.endswith("]?"))) or "?"
