"""A parsed document as one web page that runs nothing and loads only its own pictures."""

from collections.abc import Iterator, Sequence
from html import escape
from urllib.parse import quote

from markdown_it import MarkdownIt
from markdown_it.renderer import RendererHTML
from markdown_it.token import Token

from docbeam.schemas.document import Asset, Block, ParsedDocument
from docbeam.transforms.parse.formats.markdown import MARKDOWN
from docbeam.transforms.parse.html_table import html_table, html_text
from docbeam.transforms.parse.markdown import BULLET, asset_links, blocks_of
from docbeam.transforms.parse.markdown_source import front_matter

_POLICY = "default-src 'none'; img-src 'self' file:; style-src 'unsafe-inline'"
_STYLE = """\
:root { color-scheme: light dark }
body { font: 17px/1.65 system-ui, sans-serif; max-width: 48rem; margin: 2rem auto; padding: 0 1rem;
       word-break: keep-all; overflow-wrap: break-word }
h1, h2, h3 { line-height: 1.3 }
img { max-width: 100%; background: white }
figure { margin: 1.5rem 0 .5rem; overflow-x: auto }
pre { overflow-x: auto }
table { border-collapse: collapse; font-size: .9em }
th, td { border: 1px solid #8888; padding: .25rem .6rem; vertical-align: top }
th { background: #8882 }
.caption, figcaption { font-size: .9em; opacity: .8 }
.numbered { list-style: none; margin-left: -1.2em }"""
# Rendering takes about a hundred times the source's size in memory, so a longer one is shown as written.
_LONGEST_RENDERED_MARKDOWN = 2_000_000


def to_html(document: ParsedDocument, name: str) -> str:
    """Asset paths are relative, so the page belongs in the asset folder. `name` stands in for a title."""
    metadata = document.metadata
    renders = document.media_type == MARKDOWN.media_type and len(document.text) <= _LONGEST_RENDERED_MARKDOWN
    body = _rendered_markdown(document) if renders else "\n".join(_elements(document))
    return f"""<!DOCTYPE html>
<html>
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{_POLICY}">
<title>{escape(metadata.title_ko or metadata.title_en or name)}</title>
<style>
{_STYLE}
</style>
</head>
<body>
{body}
</body>
</html>
"""


def _elements(document: ParsedDocument) -> Iterator[str]:
    assets = {asset.id: asset for asset in document.assets}
    depth = 0  # how many lists are open, each with an open item
    for block, text in blocks_of(document):
        level = min(block.level or 1, depth + 1) if block.kind == "list_item" else 0
        if depth > level:
            yield "</li></ul>" * (depth - level)
        if level:
            bullet = BULLET.match(text)
            item = "<li>" if bullet else '<li class="numbered">'
            yield (
                ("<ul>" if level > depth else "</li>")
                + item
                + html_text(text[bullet.end() if bullet else 0 :])
            )
        elif element := _element(block, text, assets.get(block.asset or "")):
            yield element
        depth = level
    if depth:
        yield "</li></ul>" * depth


def _element(block: Block, text: str, asset: Asset | None) -> str:
    if block.kind == "heading":
        level = min(block.level or 1, 6)
        return f"<h{level}>{html_text(block.title or text)}</h{level}>"
    if block.kind == "caption":
        return f'<p class="caption">{html_text(text)}</p>'
    if block.table:
        return f"<figure>\n{html_table(block.table)}\n{_table_links(asset)}</figure>"
    paragraph = f"<p>{html_text(text)}</p>" if text else ""
    if asset and asset.image_path:
        description = escape(asset.caption or asset.type)
        return f'<figure><img src="{quote(asset.image_path)}" alt="{description}"></figure>{paragraph}'
    return paragraph


def _table_links(asset: Asset | None) -> str:
    links = [
        f'<a href="{address}">{label}</a>' for label, address in (asset_links(asset) if asset else {}).items()
    ]
    return f"<figcaption>{' · '.join(links)}</figcaption>" if links else ""


def _rendered_markdown(document: ParsedDocument) -> str:
    parser = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
    parser.add_render_rule("image", _picture_description)
    body = front_matter(document.text)[1]
    # Raw HTML is escaped, so this tag can only be the end of one of the Markdown tables.
    first, *rest = parser.render(document.text[body:]).split("</table>")
    links = (
        list(map(_table_links, document.assets)) if len(document.assets) == len(rest) else [""] * len(rest)
    )
    page: str = first + "".join(
        f"</table>{link}</figure>{after}" for link, after in zip(links, rest, strict=True)
    )
    page = page.replace("<table>", "<figure><table>")
    return (f"<pre>{escape(document.text[:body])}</pre>\n" if body else "") + page


def _picture_description(_: RendererHTML, tokens: Sequence[Token], index: int, *__: object) -> str:
    """The source's pictures are elsewhere, and fetching one would tell its host who is reading."""
    return escape(tokens[index].content)
