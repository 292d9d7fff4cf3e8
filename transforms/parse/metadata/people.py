"""Authors and their affiliations, from the lines under a title."""

import re
from itertools import groupby

from docbeam.transforms.parse.draft import FrontMatter
from docbeam.transforms.parse.wording import AFFILIATION, HANGUL

_EMAIL = re.compile(
    r"(?:(?i:e-?mail)\s*:\s*)?(?:[{\[][^{}\[\]]*[}\]]\s*|(?<=\t)\S+ \S+|[^\s,;(]*)@\s?[^\s,;)]*"
)
_SEPARATOR = re.compile(
    r"(?<![A-Z])&|&(?![A-Z]\b)|[,;·⋅∙•‧ㆍ・|‖/()*∗⋆†‡§¶✉○◦]|\d+|\b(?:and|AND)\b"
    r"|\b(?:(?:Senior |Student |Life )?(?:Member|Fellow)|IEEE|Dr|Prof|Jr|III|Ph\.?D|M\.?D(?=\.?(?:,|$)))\b\.?"
)
_CREDIT = re.compile(r"(?i)\s*(?:by\b|authors?\s*:|(?:저\s*자|작성자|글)\s*:)")
_FOOTNOTE_MARK = re.compile(r"(?:^|(?<=\s))(?:\d{1,2}\s?|[*†‡¶§]+\s?)(?=[^\W\d_a-z])|,,+|(?:^|\s),")
_DEPARTMENT = re.compile(r"(?i)(?:department|dept\.?|school|faculty) of ")
_PARTICLE = re.compile("van|von|de[rnl]?|della|d[aiu]|dos|l[ae]|[ae]l|bin|te[nr]|y")
_NOT_A_NAME = re.compile(
    r"(?i)\b(?:the|of|for|in|on|with|group|team|sciences?|engineering|computer|systems?|technolog\w+|street|road|avenue"
    r"|united|states|kingdom|usa|republic|korea|editors?|authors?|user|office|received|january|february|july"
    r"|september|october|november|december|contribution|version|report|draft)\b"
)
_SURNAMES = frozenset(
    "김이박최정강조윤장임한오서신권황안송류전홍고문양손배백허유남심노하곽성차주우구민진지엄채원천방공현함변염여추도소석선"
    "설마길연위표명기반라왕금옥육인맹제모탁국어은편용예경봉사부가복태목형피두감음빈동온호범좌팽승간상시갈단견당화창나계림독"
)


def read_byline(front: FrontMatter, is_paper: bool) -> tuple[list[str], list[str]]:
    """Return the authors, and the affiliations."""
    lines = [
        (line, style)
        for style, parts in groupby(front.byline, lambda part: part.style)
        for line in _with_names_whole([line for part in parts for line in part.lines])
    ]
    affiliations = [found for part in front.byline for found in _affiliations(part.lines, is_paper)]
    if not (is_paper or affiliations or any("@" in line for line, _ in lines)):
        # Nothing says that this is a byline, and a subtitle may look just like a name.
        lines = [(line, style) for line, style in lines if _CREDIT.match(line)]
    authors: list[str] = []
    firsts: dict[bool, tuple[str, bool]] = {}  # by language: how the first line of names looks
    for (line, style), (following, _) in zip(lines, [*lines[1:], ("", "")], strict=False):
        names, rest = _leading_names(line)
        if not names:
            continue
        first_style, first_has_rest = firsts.setdefault(bool(HANGUL.search(names[0])), (style, rest))
        # Towns and departments pass for names too, but are set in other type, or run on into an address.
        if (rest and first_has_rest and (style == first_style or len(names) == 1)) or (
            not rest
            and (
                style == first_style
                or "@" in line
                or (is_paper and len(names) == 1 and _DEPARTMENT.match(following))
            )
        ):
            authors += names
    affiliations = affiliations or [found for note in front.imprint for found in _member_affiliations(note)]
    return list(dict.fromkeys(authors)), list(dict.fromkeys(affiliations))


def names_in(text: str) -> list[str]:
    return _leading_names(text)[0]


def _with_names_whole(lines: list[str]) -> list[str]:
    """Join the lines where a list of names wraps in the middle of one."""
    whole = lines[:1]
    for line in lines[1:]:
        *before, tail = _SEPARATOR.split(whole[-1])
        head = _SEPARATOR.split(line)[0]
        is_half = len(head.split()) == 1 or len(tail.split()) == 1 or tail.endswith(".") or head[1:2] == "."
        if before and names_in(whole[-1]) and tail.strip() and is_half and _is_latin_name(f"{tail} {head}"):
            whole[-1] += " " + line
        else:
            whole.append(line)
    return whole


def _leading_names(line: str) -> tuple[list[str], bool]:
    """Return the names that a line starts with, and whether anything else follows them."""
    if credit := _CREDIT.match(line):
        line = line[credit.end() :]
    names: list[str] = []
    for piece in _SEPARATOR.split(_EMAIL.sub(",", line)):
        if AFFILIATION.match(piece):
            return names, True
        if HANGUL.search(piece):
            found = _korean_names(piece)
        else:
            parts = [" ".join(part.split()) for part in piece.split("\t") if sum(map(str.isalpha, part)) > 1]
            if not parts:
                continue
            found = list(filter(_is_latin_name, parts))
            found = found if 2 * len(found) > len(parts) else []
        if not found:
            return names, True
        names += found
    return names, False


def _is_latin_name(text: str) -> bool:
    words = text.split()
    if not 2 <= len(words) <= 5 or _NOT_A_NAME.search(text) or AFFILIATION.match(text):
        return False
    if all(word.isupper() and len(word) <= 3 for word in words) or not words[0][0].isupper():
        return False
    return all(
        re.fullmatch(r"[^\W\d_](?:[^\W\d_]|[.'’‐-])*", word)
        and (not word.islower() or _PARTICLE.fullmatch(word))
        for word in words
    )


def _korean_names(text: str) -> list[str]:
    """Return the names, which may be spaced out, as in `홍 길 동`, and have only spaces between them."""
    names: list[str] = []
    spaced_out = False
    for gap, word in re.findall(r"(\s*)([가-힣]+)", text):
        if names and (
            len(names[-1]) == 1 or (spaced_out and len(word) == 1 and len(names[-1]) < 3 and "\t" not in gap)
        ):
            names[-1] += word
        else:
            names.append(word)
            spaced_out = len(word) == 1
    is_plain = not re.search(r"[A-Za-z]{2}", text)
    return names if is_plain and all(2 <= len(name) <= 4 and name[0] in _SURNAMES for name in names) else []


def _affiliations(lines: list[str], is_paper: bool) -> list[str]:
    # Numbered ones run on as one paragraph. On a report's cover, such lines are more often its contents.
    is_numbered = bool(re.match(r"1 \D", lines[0])) and (is_paper or bool(AFFILIATION.match(lines[0])))
    found = []
    for text in [" ".join(lines)] if is_numbered else lines:
        for piece in (
            part for cell in _EMAIL.sub("", text).split("\t") for part in _FOOTNOTE_MARK.split(cell)
        ):
            name, _, rest = re.sub("[|‖]", ",", piece).partition(",")
            if not is_numbered and (_is_latin_name(name) or _korean_names(name)):
                piece = rest
            if (AFFILIATION.match(piece) or (is_numbered and "author" not in piece)) and 3 < len(piece) < 300:
                found.append(" ".join(piece.split()).strip(" ,;."))
    return found


def _member_affiliations(note: str) -> list[str]:
    """Return the affiliations in a Korean journal's footnote, such as `정회원 : 한국대학교 전산학부 교수`."""
    return re.findall(
        r"회\s*원\s*[:：]\s*([가-힣A-Za-z ]+?)\s*(?:[가-힣]*(?:교수|과정|연구원|학생)\b|$|\()", note
    )
