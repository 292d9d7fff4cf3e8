"""The ways in which sections are numbered."""

import re
import unicodedata

from msgspec import Struct

KOREAN_UNITS = "편부장절관"
_KOREAN_LETTERS = "가나다라마바사아자차카타파하"
_ROMAN = ["I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX", "X", "XI", "XII", "XIII", "XIV", "XV"]

_NUMBER = re.compile(
    rf"(?:제\s*(?P<ordinal>\d{{1,3}})\s*(?P<unit>[{KOREAN_UNITS}])(?:의\d+)?\s"
    r"|(?P<part>(?i:chapter|part|section|appendix|annex))\s+(?P<which>\d{1,3}|[IVX]{1,4}|[A-Z])\b[.:]?"
    r"|[\[<]?(?:붙\s?임|별\s?첨|참\s?고|별\s?표)\s?(?P<attachment>\d{1,2})[\]>.]?\s"
    r"|(?P<dashed>\d{1,2}(?:-\d){1,2})\.?\s(?=[A-Z]|[가-힣]{2})"
    r"|(?P<decimal>\d{1,2}(?:\.\s?\d{1,2}(?=[.\s가-힣A-Z])){0,4})(?:\.\s*|\s+|(?<=\.\d)(?=[가-힣]))(?=[^\d\s]|\d[A-Za-z-]|\d+[년차])"
    r"|(?P<roman>[Ⅰ-Ⅻ](?=[.\s])|[IVX]{1,4}(?=\.))\.?\s*"
    r"|(?P<letter>[A-H])(?P<under>(?:\.\d{1,2})+)?(?(under)\.?\s|(?:\.\s|\t))"
    rf"|(?P<korean>[{_KOREAN_LETTERS}])\.\s*"
    r"|\(?(?P<bracketed>\d{1,2})\)\s)\s*"
)
ADDENDA = re.compile(r"부 ?칙(?:\s|<|$)")  # of a statute, on a par with its chapters
ARTICLE = re.compile(r"제 ?\d+ ?조(?:의\d+)? ?\((?:[^()\n]|\([^()\n]*\)){1,100}\)")
# An article's name with no brackets, on a line of its own, as in a contract or an association's rules.
BARE_ARTICLE = re.compile(
    r"제 ?\d+ ?조(?:의\d+)?\.?[ \t](?!제 ?\d|및 |또는 |내지 )[가-힣【\[][^.\n]{1,40}(?<![,을를은는에고며])$"
)
USUAL_HEADING = re.compile(
    r"(?i)introduction|background|relatedwork|(?:materialsand)?methods?|results(?:anddiscussion)?|discussion"
    r"|conclusions?|references|bibliography|acknowledge?ments?|서론|연구방법|연구결과|고찰|결론|참고문헌|감사의글"
)


class SectionNumber(Struct, frozen=True):
    scheme: str
    path: tuple[int, ...]  # (2, 1) for 2.1
    words: str  # what follows the number

    def follows(self, other: "SectionNumber") -> bool:
        """Whether this may be the next heading after the other: 2.2, 2.1.1 or 3 after 2.1."""
        *parent, last = self.path
        before = (*other.path, *[0] * len(self.path))
        return tuple(parent) == before[: len(parent)] and last == before[len(parent)] + 1


def section_number(text: str) -> SectionNumber | None:
    match = _NUMBER.match(text)
    if not match:
        return None
    words = text[match.end() :]
    if match["decimal"]:
        return SectionNumber("decimal", tuple(map(int, match["decimal"].split("."))), words)
    if match["dashed"]:
        return SectionNumber("decimal", tuple(map(int, match["dashed"].split("-"))), words)
    if match["attachment"]:
        return SectionNumber("attachment", (int(match["attachment"]),), words)
    if match["letter"]:
        under = map(int, (match["under"] or "").split(".")[1:])
        return SectionNumber("letter", (_value(match["letter"], roman=False), *under), words)
    if match["roman"]:
        return SectionNumber("roman", (_value(unicodedata.normalize("NFKC", match["roman"])),), words)
    if match["korean"]:
        return SectionNumber("korean", (_KOREAN_LETTERS.index(match["korean"]) + 1,), words)
    if match["bracketed"]:
        return SectionNumber("bracketed", (int(match["bracketed"]),), words)
    return SectionNumber(
        match["unit"] or match["part"].lower(), (_value(match["ordinal"] or match["which"]),), words
    )


def _value(numeral: str, roman: bool = True) -> int:
    if numeral.isdigit():
        return int(numeral)
    return _ROMAN.index(numeral) + 1 if roman and numeral in _ROMAN else ord(numeral[0]) - ord("A") + 1
