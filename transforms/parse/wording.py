"""How documents name their parts, in English and in Korean."""

import re

from docbeam.schemas.document import AssetType

LONGEST_HEADING = 400  # characters; a longer one is body text in a heading's markup or style

HANGUL = re.compile("[가-힣]")
ABSTRACT_LABEL = re.compile(
    r"[\[<〈【(|]?\s*(?:abstract(?=\s*(?::|$))|A\s?B\s?S\s?T\s?R\s?A\s?C\s?T|A\s?b\s?s\s?t\s?r\s?a\s?c\s?t"
    r"|(?:국\s*문\s*|영\s*문\s*)?(?:요\s*약|초\s*록))"
    r"\s*(?:[\]>〉】)|.:：—–-]+\s*|$|(?<=\s)(?![a-z]))|(?P<summary>(?i:(?:executive )?summary))$"
)
KEYWORDS_LABEL = re.compile(
    r"(?i)\W{0,3}(?:key\s?-?words?(?: and phrases)?|index terms|주\s*제\s*어|키\s*워\s*드"
    r"|핵\s*심\s*(?:어|용\s*어|단\s*어|주제어)"
    r"|중\s*심\s*어|색\s*인\s*어|주\s*요\s*어)(?:\s*\(key\s?words?\))?\s*(?:[\]>〉】:：.—–|-]+\s*|$|(?<=\s))"
)
AFFILIATION = re.compile(
    r"(?i).*?(?:\b(?:universi[td]\w+|univ\.|institut\w*|department|dept\b|school"
    r"|college|laborator\w+|labs?\b|cent(?:er|re)\b|faculty"
    r"|academy|hospital|corporation|inc\b|ltd\b|gmbh|research\b(?! (?:on|in|of|for|into))"
    r"|google|microsoft|polytech\w+|[ée]cole|inria|cnrs|kaist|postech)"
    r"|대학교|대학원|학과|학부|연구소|연구원|연구센터|연구팀|기술원|㈜|\(주\)|주식회사)"
)
_CAPTION = re.compile(
    r"[<\[(〈《【［]?\s*(?P<label>(?i:(?P<table>table|tab\.|tabelle|표)|(?P<chart>chart|graph|차트|그래프)"
    r"|figure|fig\.?|exhibit|abbildung|그\s?림|도표|사진))\s*"
    r"(?:(?:[A-Z]{0,3}|(?<=\s)[a-z])[-.]?\d{1,3}|(?:[IVX]{1,5}|(?<=\s)[ivx]{1,5})\b|[Ⅰ-Ⅻ])(?:[-.–]\s?\d{1,3})*[a-z]?"
    r"(?:\s*[:|：]|\.(?!\d)|\s*[>\])〉》】］](?!(?:[은는이가을를과와의에]|에서|에는|처럼)\S?\s)|\s*$|\s*[–—-]\s|\t"
    r"|\s+(?![a-z(,]|(?:[은는이가을를과와의에]|에서\S?|에는|참조\S*)(?:\s|$))\S)"
)
CHART_WORDS = re.compile(
    r"(?i)\b(?:plots?|curves?|charts?|histograms?|boxplots?|distributions?|versus|vs|trends?)\b"
    r"|as a function of|그래프|추이|분포|차트"
)


def caption_type(text: str, *, starts_paragraph: bool = True) -> AssetType | None:
    """Return what a caption that starts so would speak of. `Table 2 shows` and `그림 1은` are sentences.

    A line within a paragraph may begin with `table 2.` by chance, so in lower case it needs a colon.
    """
    match = _CAPTION.match(text)
    if not match or (not starts_paragraph and match["label"].islower() and match[0][-1] != ":"):
        return None
    return "table" if match["table"] else "chart" if match["chart"] else "figure"


def squash(text: str) -> str:
    """For comparing wordings: no case, spaces or punctuation."""
    return re.sub(r"[\W_]+", "", text.casefold())
