"""Korean people, organisations and places, from proper nouns and the endings that such names have."""

import re
from collections.abc import Iterator
from typing import cast

from docbeam.backends.models.morphology import Morpheme, WordSorter
from docbeam.backends.shared import per_process
from docbeam.schemas.graph import EntityType
from docbeam.transforms.enrich.knowledge.findings import Name

_BODIES = (
    "위원회|협회|학회|연합회|협의회|중앙회|진흥회|의회|재단|공사|공단|은행|그룹|대학교|대학|학교|대학원|연구원|연구소|연구회"
    "|진흥원|기술원|감독원|개발원|평가원|병원|법원|지법|고법|지검|경찰서|소방서|경찰청|본부|센터|신문|일보|연맹|조합|노조"
    "|거래소|엔터테인먼트|대사관|고등학교|중학교|초등학교"
)
_BODY = re.compile(f"{_BODIES}|[청부처]")
_ENDINGS: dict[EntityType, re.Pattern[str]] = {
    "organization": re.compile(
        f"{_BODIES}|증권|보험|전자|항공|방송|뉴스|통신|건설|화학|카드|자동차|연합|기구|정부|[청부처당대고]"
    ),
    "place": re.compile(
        "공항|공원|광장|반도|대교|경기장|해수욕장|고속도로|산맥|고원|자치구|미술관|박물관|회관|호텔|빌딩|[시도군구읍면동리주현성역산강섬항]"
    ),
}
_LAST_PART = {kind: re.compile(f"..+(?:{ending.pattern})") for kind, ending in _ENDINGS.items()}
_INSTITUTIONS = {
    "경찰",
    "검찰",
    "정부",
    "국회",
    "해경",
    "대법원",
    "헌법재판소",
    "국방부",
    "외교부",
    "교육부",
    "환경부",
    "법무부",
}
_TITLE = re.compile(
    r"\s?(?:모\s?)?(?:\(\d+[^)]{0,8}\))?\s?(?:씨|님|[군양]\b|[군양][은이을의과에]|교수|박사|대표|의원|장관|대통령|회장|사장"
    r"|감독|선수|기자|작가|총리|위원장|원장|변호사|검사|판사|선생)"
)
_SURNAME = (
    "[김이박최정강조윤장임한오서신권황안송류유전홍고문양손배백허남심노하곽성차주우구민진지엄채원천방공현]"
)
_FULL_NAME = re.compile(f"{_SURNAME}[가-힣]{{2}}")
_BEFORE_A_TITLE = re.compile(f"{_SURNAME}(?:[가-힣]{{2}})?|[A-Z]")
_EXAMPLES = {
    "person": (
        "김대중 이순신 오바마 박지성 유재석 아인슈타인 마이클 철수 송강호 제임스 노무현 푸틴 시진핑 "
        "메시 김연아 베토벤 셰익스피어 스필버그 전지현 이효리 손흥민 아베 히틀러 피카소 스미스 "
        "엘리자베스 문재인 안철수 하정우 공자 칸트 로버트 데이비드 김정은 나폴레옹 에디슨 정약용 "
        "배트맨 홍길동 원빈"
    ),
    "organization": (
        "삼성전자 구글 민주당 유엔 서울대 롯데 국정원 연합뉴스 맨유 두산 현대차 포스코 네이버 애플 "
        "한전 새누리당 청와대 국세청 금감원 로이터 뉴욕타임스 첼시 도요타 소니 이마트 농협 유네스코 "
        "나토 민주노총 카이스트 대한항공 인텔 기재부 공정위 맥도날드"
    ),
    "place": (
        "서울 미국 프랑스 경기도 뉴욕 아시아 제주 강남구 한강 이라크 한국 일본 중국 부산 대구 수원 "
        "전남 런던 파리 베이징 도쿄 브라질 케냐 노르웨이 베트남 태평양 설악산 여의도 캘리포니아 유럽 "
        "페루 헝가리 안동 통영 모스크바 시드니 독도 명동 중동 알프스 러시아 이집트"
    ),
    "concept": (
        "영어 한국어 불교 크리스마스 올림픽 아이폰 인터넷 한글 영화 드라마 기술 월드컵 기독교 추석 "
        "안드로이드 윈도우 코스피 노벨상 메르스 삼국지 스타워즈 아리랑 라틴어 르네상스 블루투스 "
        "알고리즘 콘텐츠 민법 김치 와이파이 스릴러 코미디 데이터 플랫폼"
    ),
}
_WELL_KNOWN = {kind: frozenset(words.split()) for kind, words in _EXAMPLES.items()}
_SURE_BODY = re.compile(
    f"..+(?:{_BODIES.replace('|센터', '').replace('|그룹', '')}|증권|전자)"
    "|.*(?:재정|복지|노동|교통|자원|안전|통신|기업|식품|수산|관광|가족)부|.{2,}(?:관리|통계|국세|관세|산림|특허|조달)청"
)
_SURE_PLACE = re.compile("..+(?:특별시|광역시|특별자치[시도]|[남북]도)")
_MOST_PARTS = 6


def find_names(sentence: str, morphemes: list[Morpheme]) -> list[Name]:
    names: list[Name] = []
    for word in _compounds(morphemes):
        last = names[-1] if names and sentence[names[-1].end : word[0].start] == " " else None
        name = _name_in(sentence, word)
        if last and (kind := _continued(sentence, last, name, word)):
            names[-1] = Name(last.start, name.end if name else word[-1].end, kind)
        elif name:
            names.append(name)
    return names


def is_evident(sentence: str, name: Name) -> bool:
    """Whether a title or an ending bears the type out. Otherwise it is the dictionary's guess."""
    text = sentence[name.start : name.end]
    if name.type == "person":
        return bool(_FULL_NAME.fullmatch(text) and _TITLE.match(sentence, name.end))
    if name.type == "organization":
        return (
            text in _WELL_KNOWN["organization"] or text in _INSTITUTIONS or bool(_SURE_BODY.fullmatch(text))
        )
    return name.type == "place" and (text in _WELL_KNOWN["place"] or bool(_SURE_PLACE.fullmatch(text)))


def _compounds(morphemes: list[Morpheme]) -> Iterator[list[Morpheme]]:
    """Nouns that are written together."""
    word: list[Morpheme] = []
    for each in morphemes:
        is_noun = each.tag in ("NNP", "NNG", "SL") and not "\u1100" <= each.form[0] <= "\u11ff"
        if word and (not is_noun or each.start != word[-1].end):
            yield word
            word = []
        if is_noun:
            word.append(each)
    if word:
        yield word


def _name_in(sentence: str, word: list[Morpheme]) -> Name | None:
    """The longest start of the word that is a name."""
    start = word[0].start
    for count in range(min(len(word), _MOST_PARTS), 0, -1):
        parts, end = word[:count], word[count - 1].end
        text = sentence[start:end]
        is_proper = parts[0].tag != "NNG" or (count > 1 and len(parts[0].form) == 1)
        if is_proper and _BEFORE_A_TITLE.fullmatch(text) and _TITLE.match(sentence, end):
            return Name(start, end, "person")
        if len(text) > 1 and (kind := _type_of(text, parts)):
            return Name(start, end, kind)
    return None


def _type_of(text: str, parts: list[Morpheme]) -> EntityType | None:
    first, last = parts[0], parts[-1]
    if text in _INSTITUTIONS:
        return "organization"
    if first.tag == "NNG" and len(parts) > 1 and _BODY.fullmatch(last.form) and len(text) >= 5:
        return "organization"
    if len(parts) > 1 and (first.tag == "NNP" or (first.tag == "SL" and first.form.isupper())):
        for kind, ending in _ENDINGS.items():
            if ending.fullmatch(last.form):
                return kind
    if any(part.tag == "NNG" for part in parts) or all(part.tag == "SL" for part in parts):
        return None
    by_ending = next((kind for kind, pattern in _LAST_PART.items() if pattern.fullmatch(text)), None)
    if by_ending and not _FULL_NAME.fullmatch(text):
        return by_ending
    if len(parts) == 1 and last.id is not None:
        return cast(EntityType, _sorter().kind_of(last.id))
    return "person" if len(text) <= 4 and first.tag == last.tag else "organization"


def _continued(sentence: str, last: Name, name: Name | None, word: list[Morpheme]) -> EntityType | None:
    """The type of the whole, where an address, a foreign name or a body's name runs on."""
    if name is None:
        endings = (kind for kind, ending in _ENDINGS.items() if ending.fullmatch(word[-1].form))
        return next(endings, None) if last.type == "place" and len(word[-1].form) > 1 else None
    if last.type == name.type == "person":
        return None if _FULL_NAME.fullmatch(sentence[last.start : last.end]) else "person"
    if last.type == "place" and name.type == "place":
        return "place"
    return "organization" if last.type in ("place", "organization") and name.type == "organization" else None


@per_process
def _sorter() -> WordSorter:
    return WordSorter(_EXAMPLES)
