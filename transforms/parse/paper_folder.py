"""The folder that `docbeam parse --to` writes for one document."""

import re
from pathlib import Path

import msgspec

from docbeam.schemas.document import ParsedDocument
from docbeam.transforms.parse.html_page import to_html
from docbeam.transforms.parse.markdown import to_markdown

PAPER_FOLDER_FORMAT = 1

_ASSET_FILE = re.compile(r"(?:images/(\w+)/\1_[\dp_]+\.png|tables/table_[\dp_]+\.csv)")


def write_paper_folder(document: ParsedDocument, folder: Path) -> None:
    """`folder` is `DIR/NAME`, and was the `assets_dir` with which the document was parsed."""
    folder.mkdir(parents=True, exist_ok=True)
    name = folder.name
    (folder / f"{name}.md").write_bytes(to_markdown(document, link_assets=True).encode())
    (folder / f"{name}.html").write_bytes(to_html(document, name).encode())
    record = {
        **msgspec.structs.asdict(document.metadata),
        "assets": document.assets,
        "unread_pages": document.unread_pages,
        "format": PAPER_FOLDER_FORMAT,
    }
    (folder / f"{name}_metadata.json").write_bytes(msgspec.json.format(msgspec.json.encode(record)) + b"\n")
    _remove_stale_assets(document, folder)


def _remove_stale_assets(document: ParsedDocument, folder: Path) -> None:
    """Those of an earlier version of the document. A file that is not named as ours are is left alone."""
    current = {path for asset in document.assets for path in (asset.image_path, asset.csv_path)}
    for path in [*folder.glob("images/*/*.png"), *folder.glob("tables/*.csv")]:
        relative = path.relative_to(folder).as_posix()
        if relative not in current and _ASSET_FILE.fullmatch(relative):
            path.unlink()
