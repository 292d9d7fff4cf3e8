"""An Office Math equation on one line, such as `(a+b)/2` or `∑_(i=1)^n x_i`."""

from docbeam.transforms.parse.docx.markup import M, W, content
from docbeam.transforms.parse.office.markup import Element

_TEXT = (M + "t", W + "t")
_STRUCTURES = "acc d eqArr f func limLow limUpp m nary rad sPre sSub sSubSup sSup"
_TAGS = {*_TEXT, *(M + name for name in _STRUCTURES.split())}


def equation_text(element: Element) -> str:
    pieces = []
    for found in content(element, _TAGS):
        pieces.append(found.text or "" if found.tag in _TEXT else _structure(found))
    return "".join(pieces)


def _structure(element: Element) -> str:
    kind = element.tag.removeprefix(M)
    if kind == "m":
        rows = (
            ", ".join(map(equation_text, content(row, {M + "e"}))) for row in content(element, {M + "mr"})
        )
        return "; ".join(rows)
    arguments = [(str(part.tag).removeprefix(M), equation_text(part)) for part in element]
    named, operands = dict(arguments), [text for name, text in arguments if name == "e"]
    base = "".join(operands)
    scripts = _script("_", named.get("sub")) + _script("^", named.get("sup"))

    def sign(name: str, default: str) -> str:
        found = element.find(f"{M}{kind}Pr/{M}{name}")
        return default if found is None else (found.get(M + "val") or "")[:1]

    match kind:
        case "f":
            return f"{_grouped(named.get('num', ''))}/{_grouped(named.get('den', ''))}"
        case "d":
            return sign("begChr", "(") + sign("sepChr", "|").join(operands) + sign("endChr", ")")
        case "nary":
            return f"{sign('chr', '∫')}{scripts} {base}"
        case "rad":
            return f"√({named['deg']}&{base})" if named.get("deg") else f"√{_grouped(base)}"
        case "func":
            return named.get("fName", "") + (base if base.startswith("(") else f" {base}")
        case "limLow" | "limUpp":
            return base + _script("_" if kind == "limLow" else "^", named.get("lim"))
        case "acc":
            return _grouped(base) + sign("chr", "\u0302")
        case "eqArr":
            return "; ".join(operands)
        case "sPre":
            return f"{scripts} {base}"
    return (_grouped(base) if "/" in base else base) + scripts


def _script(mark: str, text: str | None) -> str:
    return mark + _grouped(text) if text else ""


def _grouped(text: str) -> str:
    bracketed = text.startswith("(") and text.find(")") == len(text) - 1
    return text if len(text) == 1 or text.isdecimal() or bracketed else f"({text})"
