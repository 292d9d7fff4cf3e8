"""The steps that a run applies, and the fingerprints that say whether a stored result still holds."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial

from msgspec.structs import replace

from docbeam.schemas.document import PageReader
from docbeam.schemas.errors import UsageError
from docbeam.schemas.index import ModelIdentity, fingerprint
from docbeam.schemas.jobs import DocumentRef, Plugin
from docbeam.schemas.settings import Settings
from docbeam.schemas.text import file_name
from docbeam.transforms.chunk import Chunker, built_in_chunker
from docbeam.transforms.enrich import ENRICHMENT_VERSION, optional_stages
from docbeam.transforms.parse.file import LocalFile
from docbeam.transforms.parse.formats import BUILT_IN, Formats
from docbeam.transforms.parse.formats.base import Format
from docbeam.transforms.plugins import adapters
from docbeam.transforms.sources.encodings import encoding_of, require_known
from docbeam.transforms.sources.source_file import SourceFile
from docbeam.transforms.step import Step

_OCR = ("ocr", "ocr_languages")
_ALL_PARSE_KEYS = ("pdf_parser", "encoding", "pictures", *_OCR)  # for a name that shows no format


def formats_with(plugins: Mapping[str, Plugin]) -> Formats:
    """Return the built-in formats and those of the plug-ins, which win a suffix that both have."""
    added = []
    for suffix, plugin in _of_kind(plugins, "formats"):
        if plugin.pickled == b"":
            raise UsageError(
                f"The reader {plugin.name} runs in a child process, and cannot be pickled. "
                "Name it as module:function."
            )
        reader, version = partial(adapters.read_format, plugin), plugin.fingerprint
        added.append(
            Format(
                name=suffix,
                suffixes=(f".{suffix}",),
                media_type="",
                reader=reader,
                version=version,
                settings=(),
                kinds=(),
            )
        )
    return Formats([*BUILT_IN, *added])


class Steps:
    def __init__(self, settings: Settings, plugins: Mapping[str, Plugin]) -> None:
        self.settings = settings
        self.formats = formats_with(plugins)
        self.rewrite: Step[Callable[[str], str]] | None = None
        if plugin := plugins.get("rewrite"):
            self.rewrite = Step("rewrite", plugin.fingerprint, partial(adapters.rewrite, plugin))
        self.chunker: Chunker = built_in_chunker(settings.chunk)
        if plugin := plugins.get("chunker"):
            self.chunker = Step("plug-in", plugin.fingerprint, partial(adapters.cut_segment, plugin))
        self.enrichers = [
            Step(f"enrichers.{name}", plugin.fingerprint, partial(adapters.add_metadata, plugin))
            for name, plugin in _of_kind(plugins, "enrichers")
        ]
        self._own_steps = {name: plugin.fingerprint for name, plugin in _of_kind(plugins, "steps")}
        self._later = [
            *optional_stages(settings).items(),
            *((each.name, each.fingerprint) for each in self.enrichers),
        ]

    def local_file(self, file: SourceFile) -> LocalFile:
        """Fetch the source, and return it ready to be parsed."""
        name, content_type = self._name_and_type(file.ref)
        chosen = self.formats.choose(name, content_type)
        encoding = self.encoding(file.ref)
        return LocalFile(
            file.readable_path(),
            name,
            chosen,
            encoding and require_known(encoding),
            self.rewrite.function if self.rewrite else None,
            file.ref.size,
        )

    def encoding(self, ref: DocumentRef) -> str | None:
        """Return the encoding to read the document in, or None if its format has no use for one."""
        chosen = self.formats.find(*self._name_and_type(ref))
        return encoding_of(ref, self.settings.parse) if chosen and "encoding" in chosen.settings else None

    def parse_fingerprint(self, ref: DocumentRef, *without: PageReader) -> str:
        """`without` names the page readers that may be on, but had no part in this parse."""
        parse = self.settings.parse
        if "upstage" in without and parse.pdf_parser == "upstage":
            parse = replace(parse, pdf_parser="pdfium")
        name, content_type = self._name_and_type(ref)  # metadata is read from the name too
        named, chosen = self.formats.by_name(name), self.formats.find(name, content_type)
        keys = set(named.settings if named else _ALL_PARSE_KEYS)
        if not parse.ocr or "ocr" in without:
            keys -= set(_OCR)
        used = {key: getattr(parse, key) for key in keys}
        if "encoding" in used:
            used["encoding"] = self.encoding(ref) or "utf-8"
        if used.get("pdf_parser") == "upstage":
            used["model"] = self.settings.upstage.model
        parsed_as = self.rewritten(fingerprint(chosen.version if chosen else 0, used, name, content_type))
        # A step of the user's pipeline may change the parse, so one that it has seen is never used twice.
        return fingerprint(parsed_as, self._own_steps) if self._own_steps else parsed_as

    def rewritten(self, parsed_as: str) -> str:
        """Return the fingerprint that a parse has once the rewrite is applied to it."""
        return fingerprint(parsed_as, self.rewrite.fingerprint) if self.rewrite else parsed_as

    def result_fingerprint(self, parsed_as: str, model: ModelIdentity) -> str:
        """Fingerprint everything but the content that shapes what is stored for a document."""
        # Stored fingerprints have this shape, with the user's metadata where the empty object stands.
        chunking = (self.chunker.fingerprint, self.settings.chunk)
        return fingerprint(parsed_as, *chunking, ENRICHMENT_VERSION, model.key, {}, *self._later)

    def _name_and_type(self, ref: DocumentRef) -> tuple[str, str | None]:
        """A bucket's own Content-Type counts only where it changes the format."""
        if ref.is_row:
            return "", ref.content_type or "text/plain"
        name = file_name(ref.source)
        if ref.object_type and self.formats.find(name, ref.object_type) is not self.formats.find(name):
            return name, ref.content_type or ref.object_type
        return name, ref.content_type


def _of_kind(plugins: Mapping[str, Plugin], kind: str) -> Iterator[tuple[str, Plugin]]:
    for slot, plugin in plugins.items():
        if slot.startswith(f"{kind}."):
            yield slot.partition(".")[2], plugin
