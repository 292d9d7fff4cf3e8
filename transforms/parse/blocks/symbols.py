"""The characters that symbol fonts draw, by font name and character code."""

from string import ascii_letters

_GREEK = "αβχδεφγηιϕκλμνοπθρστυϖωξψζΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ"
SYMBOL_FONTS = {
    "Symbol": {
        **{ord(sign): sign for sign in "!#%&()+,-./0123456789:;<=>?[]_{|}"},
        **dict(zip(ascii_letters.encode(), _GREEK, strict=True)),
        **dict(zip(b"\xa2\xa3\xa5\xab\xac\xad\xae\xaf\xb0\xb1\xb3\xb4\xb6", "′≤∞↔←↑→↓°±≥×∂", strict=True)),
        **dict(zip(b"\xb7\xb8\xb9\xba\xbb\xce\xd2\xd3\xd4\xd6\xde\xe5\xf2", "•÷≠≡≈∈®©™√⇒∑∫", strict=True)),
    },
    "Wingdings": dict(zip(b"\x6c\x6e\x6f\xa7\xa8\xdf\xe0\xfb\xfc\xfd\xfe", "●■□▪☐←→✗✓☒☑", strict=True)),
}
