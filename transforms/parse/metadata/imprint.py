"""The DOI, the venue and the year, from the small print of the first page or from the file's name."""

import re
from urllib.parse import unquote

from docbeam.schemas.doi import DOI, find_dois

_YEAR = r"(?<![\d.-])(19[5-9]\d|20[0-4]\d)(?!\d|-\d{3})"
_VENUES = [
    re.compile(pattern)
    for pattern in (
        r"(?:Proceedings|Proc\.) of [^,.\t]+?(?=\s*(?:[,.\t]|$|\d+:))",
        r"(?:[A-Z][\w&]+ ){0,4}(?:Journal|Transactions|Annals|Bulletin)"
        r"(?: (?:of|on|for|and|the|in|&|(?!Vol|No\b)[A-Z][\w&-]*))+",
        r"(?:[A-Z][\w&]+ ){1,5}(?:Journal|Letters|Review)(?=,? (?:Vol|\d))",
        r"(?:\d+\w\w )?(?:[A-Z]\w+ ){0,3}(?:Conference|Symposium|Workshop) on [^,.\t]+",
        r"[가-힣]+\s?(?:논문지|학회지)",
        r"(?:제\s?\d+\s?회 [가-힣 ]*)?[가-힣]*\s?(?:논문집|학술대회|학술발표회)(?: 논문집)?",
        r"[가-힣]{3,}(?=,? 제?\s?\d+\s?권)",
    )
]
_DATED = [
    re.compile(pattern)
    for pattern in (
        rf"(?:Published|Publication date|발행일?)\b[^.\t]{{0,30}}?{_YEAR}",
        rf"{_YEAR}\s?년도? .{{0,30}}(?:논문집|학술대회|학술발표회)",
        rf"(?i:vol\.|volume|proceedings|journal|conference|논문지|학회지|논문집|학술대회|\d\s?권).*?{_YEAR}",
        rf"{_YEAR}.*(?:Journal|논문집|학술대회|Vol\.)",
        rf"(?:©|Ⓒ|ⓒ|\(c\)|Copyright|^c)\W*{_YEAR}",
    )
]
_MONTH = r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*\.?"
_MONTH_AND_DAY = r"\s?[년./-]\s?\d\d?\s?[월./-]?(?:\s?\d\d?\s?[일.]?)?"
_DATE = re.compile(rf"(?i)(?:\d\d? )?(?:{_MONTH} (?:\d\d?,? )?)?{_YEAR}(?:{_MONTH_AND_DAY})?")
_DOI_PREFIX = re.compile(r"(?<![\d.])(10\.\d{4,9})[_@:]")
_YEAR_IN_NAME = re.compile(r"(?<!\d)(19[5-9]\d|20[0-4]\d)(?!\d|\.\d{4})")


def doi_in(texts: list[str]) -> str | None:
    """Return the longest reading of the first DOI, since a line's end may cut it short."""
    found = [doi for text in texts for _, doi in find_dois(text)]
    return max((doi for doi in found if doi.startswith(found[0])), key=len, default=None)


def doi_in_name(stem: str) -> str | None:
    """Return the DOI in a file's name, where some other character stands for its slash."""
    return doi_in([_DOI_PREFIX.sub(lambda prefix: f"{prefix[1]}/", unquote(stem))])


def venue_in(texts: list[str]) -> str | None:
    matches = (pattern.search(text) for pattern in _VENUES for text in texts)
    venue = next((" ".join(match[0].split()) for match in matches if match), None)
    return venue and re.sub(r"(?<=\d) (?=(?:st|nd|rd|th)\b)", "", venue)  # a raised ordinal stands apart


def year_in(texts: list[str]) -> int | None:
    matches = (pattern.search(text) for pattern in _DATED for text in texts)
    return next((int(match[1]) for match in matches if match), None)


def year_of_date(texts: list[str]) -> int | None:
    """Return the year of the first text that is a date and nothing else, as on a title page."""
    return next((int(match[1]) for text in texts if (match := _DATE.fullmatch(text))), None)


def year_in_name(stem: str) -> int | None:
    """Return the year in a file's name, if there is just one and it is no part of a longer number."""
    years = set(_YEAR_IN_NAME.findall(DOI.sub("", stem)))
    return int(years.pop()) if len(years) == 1 else None
