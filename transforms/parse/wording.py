"""How papers name the parts of their front matter, in English and in Korean."""

import re

HANGUL = re.compile("[가-힣]")
ABSTRACT_LABEL = re.compile(
    r"[\[<〈【(|]?\s*(?:A\s?B\s?S\s?T\s?R\s?A\s?C\s?T|A\s?b\s?s\s?t\s?r\s?a\s?c\s?t|(?:국\s*문\s*|영\s*문\s*)?(?:요\s*약|초\s*록))"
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


def squash(text: str) -> str:
    """For comparing wordings: no case, spaces or punctuation."""
    return re.sub(r"[\W_]+", "", text.casefold())
