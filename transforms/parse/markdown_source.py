"""Where the blocks of a Markdown file start, and what its front matter says."""

import re
from collections.abc import Iterator
from itertools import accumulate

import yaml
from markdown_it import MarkdownIt
from markdown_it.token import Token

from docbeam.schemas.document import Cell, Table
from docbeam.transforms.parse.draft import DraftBlock
from docbeam.transforms.parse.text import Start
from docbeam.transforms.parse.wording import LONGEST_HEADING

_WINDOW = 2**16
_LONGEST_TABLE = 2**20  # a longer one is kept as text, without cells
_LONGEST_FRONT_MATTER = 2**16
_FRONT_MATTER = re.compile(r"(?s)---[ \t]*\n(?!\s*\n)(.*?\n)(?:---|\.\.\.)[ \t]*(?:\n|\Z)")
_PROPERTIES = {
    "title": ("title",),
    "author": ("author", "authors"),
    "subject": ("subject", "description"),
    "keywords": ("keywords", "tags"),
    "created": ("date", "created"),
}
_PROSE = {"paragraph_open", "heading_open", "blockquote_open", "fence", "code_block", "html_block", "hr"}
_MARKUP = re.compile(r"[\\`*_\[<&~\n]")
_HEADING_ID = re.compile(r" \{#[\w:.-]+\}$")
_UNUSED_RULES = ["inline", "reference", "text_join"]
_BLOCKS = MarkdownIt("commonmark").enable("table").disable(_UNUSED_RULES)
_BLOCKS_BUT_TABLES = MarkdownIt("commonmark").disable(_UNUSED_RULES)
_INLINE = MarkdownIt("commonmark").enable("strikethrough")


def front_matter(text: str) -> tuple[dict[str, str], int]:
    """The properties in a leading YAML block, and the offset at which the body begins."""
    match = _FRONT_MATTER.match(text, 0, _LONGEST_FRONT_MATTER)
    if not match or not re.search(r"(?m)^[\w\"' -]+:(?:\s|$)", match[1]):
        return {}, 0
    try:
        fields = yaml.load(match[1], yaml.BaseLoader)  # builds nothing but strings, lists and mappings
    except (yaml.YAMLError, RecursionError):
        fields = None
    named = {str(key).lower(): value for key, value in fields.items()} if isinstance(fields, dict) else {}
    properties = {
        name: words for name, keys in _PROPERTIES.items() for key in keys if (words := _words(named.get(key)))
    }
    return properties, match.end()


def _words(value: object) -> str:
    items = value if isinstance(value, list) else [value]
    names = (item.get("name") if isinstance(item, dict) else item for item in items)
    return "; ".join(dict.fromkeys(" ".join(name.split()) for name in names if isinstance(name, str)))


def markdown_starts(text: str, offset: int) -> Iterator[Start]:
    """Yield the blocks from this offset on, each with the offset at which it begins."""
    for lines, tokens in _windows(text, offset):
        yield from ((lines[line], block) for line, block in _blocks(tokens))


def code_blocks(text: str) -> Iterator[tuple[int, int]]:
    """Yield where each fenced or indented code block starts and ends."""
    for lines, tokens in _windows(text, 0):
        for token in tokens:
            if token.type in ("fence", "code_block") and token.map:
                yield lines[token.map[0]], lines[token.map[1]]


def _windows(text: str, offset: int) -> Iterator[tuple[list[int], list[Token]]]:
    """Yield each window's line offsets and tokens. Those of a whole file take a hundred times its size."""
    size = _WINDOW
    while offset < len(text):
        end = text.find("\n", offset + size) + 1 or len(text)
        window = text[offset:end]
        lines = list(accumulate((len(line) + 1 for line in window.split("\n")), initial=offset))
        tokens = (_BLOCKS if size <= _LONGEST_TABLE else _BLOCKS_BUT_TABLES).parse(window)
        cuts = [index for index, token in enumerate(tokens) if _can_begin_window(token)]
        if cuts and (end < len(text) or size > _WINDOW):
            # The last block may go on beyond the window, so the next window begins with it.
            # A window that was widened for one long block is used for that block alone.
            cut = cuts[0] if size > _WINDOW else cuts[-1]
            end, tokens = lines[_line(tokens[cut])], tokens[:cut]
        elif end < len(text):
            size *= 4
            continue
        yield lines, tokens
        offset, size = end, _WINDOW


def _line(token: Token) -> int:
    return token.map[0] if token.map else 0


def _can_begin_window(token: Token) -> bool:
    return _line(token) > 0 and token.level == (1 if token.type == "list_item_open" else 0)


def _blocks(tokens: list[Token]) -> Iterator[tuple[int, DraftBlock]]:
    depth, item_line = 0, -1
    for index, token in enumerate(tokens):
        line = _line(token)
        if token.type == "list_item_close":
            depth -= 1
        elif token.type == "list_item_open":
            depth, item_line = depth + 1, line
            yield line, DraftBlock("list_item", "", level=depth)
        elif line == item_line:
            continue
        elif token.type == "heading_open" and token.level == 0:  # a quoted heading opens no section
            title = _HEADING_ID.sub("", _plain(tokens[index + 1].content))
            heading = DraftBlock("heading", "", level=int(token.tag[1]), title=title)
            yield line, heading if 0 < len(title) <= LONGEST_HEADING else DraftBlock("paragraph", "")
        elif token.type == "table_open":
            yield line, DraftBlock("table", "", table=_table(tokens, index))
        elif token.type in _PROSE:
            yield line, DraftBlock("paragraph", "")


def _table(tokens: list[Token], index: int) -> Table:
    cells, row, column = [], -1, 0
    while (token := tokens[index]).type != "table_close":
        if token.type == "tr_open":
            row, column = row + 1, 0
        elif token.type == "inline":
            cells.append(Cell(_plain(token.content), row, column))
            column += 1
        index += 1
    return Table(cells)


def _plain(source: str) -> str:
    if not _MARKUP.search(source):
        return source
    pieces = []
    for token in _INLINE.parseInline(source)[0].children or []:
        if token.type in ("text", "code_inline", "image"):
            pieces.append(token.content)
        elif token.type.endswith("break") or token.content.lower().startswith("<br"):
            pieces.append(" ")
    return " ".join("".join(pieces).split())
