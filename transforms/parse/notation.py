"""How the canonical text writes raised and struck runs: `10^6`, `Hartley[12]` and `~~300~~`."""

import re
import unicodedata

STRIKE = "~~"
FRACTION_SLASH = "⁄"
CHECKED, UNCHECKED = "☒", "☐"

_SUPERSCRIPT_DIGITS = "⁰¹²³⁴⁵⁶⁷⁸⁹"
_SUPERSCRIPT_CHARACTERS = re.compile("[⁺⁻⁽]?[⁰¹²³⁴-⁹][⁰¹²³⁴-⁹⁺⁻⁽⁾]*")
_MINUS_SIGNS = str.maketrans("−–‐", "---")
# A list of note numbers or letters, such as `3`, `1,4-6` or `a,b`, in any brackets.
_MARK = re.compile(
    r"[(\[]?((?:\d{1,3}|[a-z])(?:(?:[,;·] ?|[-−–~] ?)(?:\d{1,3}|[a-z]|[*∗†‡§¶]+))*)([)\]]?)(\W*)"
)
_DENOMINATOR = re.compile(r"[⁄/][\d₀-₉]")
_ORDINAL_ENDING = re.compile("st|nd|rd|th|er|re|e|o")
_CHARGE = re.compile(r"\d[-+]")
_SIMPLE_EXPONENT = re.compile(r"[-+]?(?:\d+(?:\.\d+)?|[^\W\d_]+)[-+]?|\([^()]*\)")
_ELEMENT = re.compile(r"(?:[HCNOFPSKIU]|Tc|Cs|Co|Sr|Ga|Pb|Ra|Rn|Pu|Na|Fe|Cu|Lu|Si)(?![a-z]| [a-z]{1,4}\b)")
_LAST_WORD = re.compile(r"\d(?:[\d.,]*\d)?$|[^\W\d_]+$|\([^()]*\)$")
_IN_NAME = re.compile(r"[A-Z]-?\d+$")
_UNIT_OR_FUNCTION = re.compile(
    r"[mμµnk]?mol|min|sec|day|year|[kMG]?(?:Hz|Pa|eV|W)|sin|cos|tan|log|[Cc]hi|[Tt]au"
)
_TWO_LETTER_WORD = re.compile("it|is|us|we|be|do|so|up|on|of|to|me|go|al|[A-Z][A-Za-z]")


def raised(before: str, text: str, after: str = "", *, in_formula: bool = False) -> str:
    """Return the notation for a superscript, given the text on either side of it."""
    core = text.strip()
    if not any(map(str.isalnum, core)):  # such as *, ® and ′, which cannot be misread
        return text
    if core.isdigit() and _DENOMINATOR.match(after) and not before[-1:].isalpha():
        is_slash = after[0] == "/"  # which also follows an exponent, as in 10^6/3
        if not (is_slash and before[-1:].isdigit()):
            return " " + text if before[-1:].isdigit() else text  # the numerator of a fraction
    return text.replace(core, _notation(before[-40:], core, after, in_formula))


def with_superscripts_spelt(text: str, before: str = "") -> str:
    """Return the text with characters such as `⁶` in the same notation as a raised run."""

    def notation(match: re.Match[str]) -> str:
        ahead = before + text[max(match.start() - 40, 0) : match.start()]
        return raised(ahead, unicodedata.normalize("NFKC", match[0]), text[match.end() : match.end() + 10])

    has_any = not text.isascii() and any(map(text.__contains__, _SUPERSCRIPT_DIGITS))
    return _SUPERSCRIPT_CHARACTERS.sub(notation, text) if has_any else text


def struck(text: str) -> str:
    """Return the text between strike marks, with its outer spaces left outside them."""
    core = text.strip()
    return text.replace(core, STRIKE + core + STRIKE) if core else text


def _notation(before: str, text: str, after: str, in_formula: bool) -> str:
    mark = _MARK.fullmatch(text)
    if not before or before[-1].isspace() or before[-1] in "([/":
        is_isotope = text.isdigit() and _ELEMENT.match(after) and (text != "1" or after[0] == "H")
        return f"[{mark[1]}]{mark[3]}" if mark and not is_isotope else text
    if before[-1].isdigit() and _ORDINAL_ENDING.fullmatch(text.lower()):
        return text
    exponent = text.translate(_MINUS_SIGNS)
    is_signed = exponent[0] in "-+" or bool(_CHARGE.fullmatch(exponent))
    is_list = bool(mark and (mark[2] or "," in mark[1]))
    if is_signed or in_formula or (_takes_exponent(before, text) and not is_list):
        return f"^{exponent}" if _SIMPLE_EXPONENT.fullmatch(exponent.rstrip(",.")) else f"^({exponent})"
    if mark:
        return f"[{mark[1]}]{mark[3]}"
    return f"[{text}]" if text[0].isdigit() or (before[-1].isdigit() and text[0].isalpha()) else text


def _takes_exponent(before: str, text: str) -> bool:
    """Whether the text ends in a small number, a unit, a variable or a formula in brackets."""
    match = _LAST_WORD.search(before)
    if not match:
        return False
    base = match[0]
    if base[-1].isdigit():  # `2019`, `1,200` and `COVID-19` take a note, and `4.5` takes a letter for one
        is_small = len(base.partition(".")[0]) <= 2 and not _IN_NAME.search(before)
        return base == "10" or (is_small and (base == "2" or (len(text) == 1 and text.isdigit())))
    if base[0] == "(":
        return bool(re.search(r"[-−+×*/]", base)) and not re.search(r"[^\W\d_]{3}", base)
    base = re.sub(r".*[^A-Za-zΑ-ωµ]", "", base)  # in Korean, a unit may follow a word with no space
    return len(base) == 1 or bool(
        _UNIT_OR_FUNCTION.fullmatch(base) or (len(base) == 2 and not _TWO_LETTER_WORD.fullmatch(base))
    )
