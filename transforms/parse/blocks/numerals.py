"""A counter in each of Word's number formats. A format that is not known, or has run out, gives digits."""

from collections.abc import Callable
from string import ascii_lowercase

_LARGEST = 3999
_ROMAN_DIGITS = ["", "a", "aa", "aaa", "ab", "b", "ba", "baa", "baaa", "ac"]
_NATIVE_ONES = ["", "하나", "둘", "셋", "넷", "다섯", "여섯", "일곱", "여덟", "아홉"]
_NATIVE_TENS = ["", "열", "스물", "서른", "마흔", "쉰", "예순", "일흔", "여든", "아흔"]
_HANGUL_DIGITS = "영일이삼사오육칠팔구"
_HANJA_DIGITS = "〇一二三四五六七八九"
_RUSSIAN = "абвгдежзиклмнопрстуфхцчшщыэюя"

Spelling = Callable[[int], str]


def spell(count: int, number_format: str) -> str:
    if number_format == "none":
        return ""
    spelling = _SPELLINGS.get(number_format)
    return (spelling(count) if spelling and 0 < count <= _LARGEST else "") or str(count)


def _roman(count: int) -> str:
    places = zip(f"{count:04}", ("m--", "cdm", "xlc", "ivx"), strict=True)
    return "".join(
        _ROMAN_DIGITS[int(digit)].translate(str.maketrans("abc", signs)) for digit, signs in places
    )


def _ordinal(count: int) -> str:
    ending = "th" if count % 100 in (11, 12, 13) else {1: "st", 2: "nd", 3: "rd"}.get(count % 10, "th")
    return f"{count}{ending}"


def _repeating(letters: str) -> Spelling:
    return lambda count: letters[(count - 1) % len(letters)] * ((count - 1) // len(letters) + 1)


def _cycling(letters: str) -> Spelling:
    return lambda count: letters[(count - 1) % len(letters)]


def _enclosed(first: str, how_many: int) -> Spelling:
    return lambda count: chr(ord(first) + count - 1) if count <= how_many else ""


def _digitwise(digits: str) -> Spelling:
    return lambda count: "".join(digits[int(digit)] for digit in str(count))


def _counting(digits: str, units: str) -> Spelling:
    def spelling(count: int) -> str:
        places = zip(map(int, f"{count:04}"), [*units, ""], strict=True)
        return "".join(
            (unit if digit == 1 and unit else digits[digit] + unit) for digit, unit in places if digit
        )

    return spelling


_SPELLINGS: dict[str, Spelling] = {
    "decimalZero": lambda count: f"{count:02}",
    "decimalFullWidth": _digitwise("０１２３４５６７８９"),
    "decimalEnclosedCircle": _enclosed("①", 20),
    "decimalEnclosedCircleChinese": _enclosed("①", 20),
    "decimalEnclosedParen": _enclosed("⑴", 20),
    "decimalEnclosedFullstop": _enclosed("⒈", 20),
    "numberInDash": lambda count: f"- {count} -",
    "ordinal": _ordinal,
    "lowerRoman": _roman,
    "upperRoman": lambda count: _roman(count).upper(),
    "lowerLetter": _repeating(ascii_lowercase),
    "upperLetter": _repeating(ascii_lowercase.upper()),
    "russianLower": _repeating(_RUSSIAN),
    "russianUpper": _repeating(_RUSSIAN.upper()),
    "chicago": _repeating("*†‡§"),
    "ganada": _cycling("가나다라마바사아자차카타파하"),
    "chosung": _cycling("ㄱㄴㄷㄹㅁㅂㅅㅇㅈㅊㅋㅌㅍㅎ"),
    "koreanDigital": _digitwise(_HANGUL_DIGITS),
    "koreanDigital2": _digitwise("零" + _HANJA_DIGITS[1:]),
    "koreanCounting": _counting(_HANGUL_DIGITS, "천백십"),
    "koreanLegal": lambda count: _NATIVE_TENS[count // 10] + _NATIVE_ONES[count % 10] if count < 100 else "",
    "ideographDigital": _digitwise(_HANJA_DIGITS),
    "ideographTraditional": lambda count: "甲乙丙丁戊己庚辛壬癸"[count - 1 : count],
    "chineseCounting": _counting(_HANJA_DIGITS, "千百十"),
    "chineseCountingThousand": _counting(_HANJA_DIGITS, "千百十"),
    "japaneseCounting": _counting(_HANJA_DIGITS, "千百十"),
    "ideographEnclosedCircle": _enclosed("㊀", 10),
    # Hangul has these too.
    "circledUpperLetter": _enclosed("Ⓐ", 26),
    "circledLowerLetter": _enclosed("ⓐ", 26),
    "circledGanada": _enclosed("㉮", 14),
    "circledChosung": _enclosed("㉠", 14),
    "koreanTraditional": _cycling("갑을병정무기경신임계"),
}
