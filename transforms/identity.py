"""A document's id, and the fingerprints that say whether its stored result still holds."""

import hashlib
import re

from msgspec.structs import asdict, replace

from docbeam.schemas.document import PageReader
from docbeam.schemas.errors import UsageError
from docbeam.schemas.index import ModelIdentity, fingerprint
from docbeam.schemas.jobs import DocumentRef
from docbeam.schemas.settings import Settings
from docbeam.schemas.text import canonical, file_name
from docbeam.transforms.chunk import CHUNKER_VERSION
from docbeam.transforms.enrich import ENRICHMENT_VERSION, optional_stages
from docbeam.transforms.parse.formats import Formats

_MAX_ID_BYTES = 200
_OCR = ("ocr", "ocr_languages")


def document_id(source: str, root: str | None) -> str:
    """A readable slug and a hash of the source, which under the root counts from there."""
    place = canonical(source).removeprefix(f"{canonical(root)}/") if root else canonical(source)
    stem = file_name(source).rsplit(".", 1)[0]
    slug = re.sub(r"[\W_]+", "-", stem.lower())[:40].strip("-") or "document"
    return f"{slug}-{hashlib.sha256(place.encode()).hexdigest()[:16]}"


def given_id(text: str) -> str:
    """An id from a manifest or an upload. It must fit a folder name, even with every byte escaped."""
    text = canonical(text).strip()
    escapes = len(re.findall(r"[^\w -]|^_", text))
    if (
        not text
        or re.search(r"[\x00-\x1f\x7f-\x9f]", text)
        or len(text.encode()) + 2 * escapes > _MAX_ID_BYTES
    ):
        raise UsageError(f"A document id must be 1 to {_MAX_ID_BYTES} bytes, with no control character.")
    return text


def parse_fingerprint(ref: DocumentRef, settings: Settings, *without: PageReader) -> str:
    """`without` names the readers that the settings may ask for, but that had no part in this parse."""
    parse = settings.parse
    if "upstage" in without and parse.pdf_parser == "upstage":
        parse = replace(parse, pdf_parser="pdfium")
    name = file_name(ref.source)  # it picks the parser, and metadata is read from it
    formats = Formats()
    named, chosen = formats.by_name(name), formats.find(name, ref.content_type)
    keys = set(named.settings if named else asdict(parse))
    if not parse.ocr or "ocr" in without:
        keys -= set(_OCR)
    used = {key: getattr(parse, key) for key in keys}
    if used.get("pdf_parser") == "upstage":
        used["model"] = settings.upstage.model
    return fingerprint(chosen.version if chosen else 0, used, name, ref.content_type)


def result_fingerprint(ref: DocumentRef, parsed_as: str, settings: Settings, model: ModelIdentity) -> str:
    """Of everything but the content that shapes what is stored for the document."""
    parts = (parsed_as, CHUNKER_VERSION, settings.chunk, ENRICHMENT_VERSION, model.key, ref.extra)
    return fingerprint(*parts, *optional_stages(settings).items())
