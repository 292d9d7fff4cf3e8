"""Every setting and its default. Secrets are never settings: they come from the environment."""

import codecs
import os
from typing import Annotated, Literal

from msgspec import Meta, Struct
from msgspec.structs import asdict, replace

Positive = Annotated[int, Meta(gt=0)]
Seconds = Annotated[float, Meta(ge=0)]
Share = Annotated[float, Meta(ge=0, le=1)]
# Neither can hold a secret: an address has no user or query, and a variable's name looks like no key.
Endpoint = Annotated[str, Meta(pattern=r"^https?://[^\s@?#/][^\s@?#]*$")]
VariableName = Annotated[str, Meta(pattern="^[A-Z_][A-Z0-9_]*$")]
StoreName = Literal["local", "pgvector", "opensearch", "qdrant"]
Stage = Literal["parse", "chunk", "embed"]

SPEC_VERSION = 1  # raise it when an earlier release would misread a stored IndexSpec
MEGABYTE = 2**20
OPENAI_URL = "https://api.openai.com/v1"
UPSTAGE_URL = "https://api.upstage.ai/v1"
OPENAI_DIMENSIONS = {
    "text-embedding-3-large": 3072,
    "text-embedding-3-small": 1536,
    "text-embedding-ada-002": 1536,
}


class Section(Struct, frozen=True):
    """One table of a profile. A stored key that no longer exists is ignored."""


def check_encoding(name: str) -> None:
    try:
        codecs.lookup(name)
        "a".encode(name)  # refuses codecs that are not for text, such as base64
    except LookupError:
        raise ValueError(f"{name!r} is not a text encoding; try utf-8 or cp949") from None


class ListingSettings(Section, frozen=True):
    """Which files of a folder or a glob become documents."""

    formats: Annotated[tuple[str, ...], Meta(min_length=1)] = ("all",)
    skip_folders: tuple[str, ...] = (
        *("node_modules", "bower_components", "site-packages", "__pycache__", "__MACOSX"),
        *("$RECYCLE.BIN", "RECYCLER", "System Volume Information"),
        *(
            "#recycle",
            "#snapshot",
            "@eaDir",
            "@Recycle",
            "@Recently-Snapshot",
            "~snapshot",
        ),  # of file servers
    )


class ParseSettings(Section, frozen=True):
    pdf_parser: Literal["pdfium", "pdfplumber", "upstage"] = "pdfium"
    encoding: str = "utf-8"
    encodings: dict[str, str] = {}  # by glob; the first match counts
    pictures: bool = True
    ocr: bool = False
    ocr_languages: Annotated[str, Meta(pattern=r"^\w+(\+\w+)*$")] = "kor+eng"

    def __post_init__(self) -> None:
        for name in (self.encoding, *self.encodings.values()):
            check_encoding(name)


class Limits(Section, frozen=True):
    file_mb: Positive = 1024
    pages: Positive = 20_000
    unpacked_mb: Positive = 2048
    characters: Positive = 100_000_000
    parse_seconds: Positive = 900
    parse_memory_mb: Positive = 4096


class ChunkSettings(Section, frozen=True):
    strategy: Literal["section", "fixed"] = "section"
    size: Annotated[int, Meta(ge=20, le=100_000)] = 1000
    overlap: Annotated[int, Meta(ge=0)] = 100

    def __post_init__(self) -> None:
        if self.strategy == "fixed" and self.overlap >= self.size:
            raise ValueError("chunk.overlap must be smaller than chunk.size")


class EmbedSettings(Section, frozen=True):
    model: str = "ibm-granite/granite-embedding-107m-multilingual"
    precision: Literal["int8", "fp32"] = "int8"
    # None takes the model's own prefix.
    query_prefix: str | None = None
    document_prefix: str | None = None
    # The rest is for an OpenAI-compatible endpoint.
    url: Endpoint | None = None
    key_variable: VariableName | None = None
    dimensions: Positive | None = None
    input_bytes: Annotated[int, Meta(ge=64)] = 8000
    batch_size: Annotated[int, Meta(gt=0, le=2048)] = 64
    concurrency: Positive = 4
    timeout_seconds: Annotated[float, Meta(gt=0)] = 60.0
    attempts: Positive = 3

    @property
    def is_remote(self) -> bool:
        return bool(self.url) or self.model in OPENAI_DIMENSIONS


class SearchSettings(Section, frozen=True):
    store: StoreName | None = None  # None takes the index's first
    keyword_weight: Share | None = None  # None is 5/6; 0 is plain dense search
    min_score: Share = 0.3
    expand: bool = True  # with the aliases in the knowledge graphs
    near_duplicate: Share = 1.0
    section_characters: Annotated[int, Meta(ge=0, le=100_000)] = 3000
    rerank_model: str = "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1"
    rerank_depth: Annotated[int, Meta(gt=0, le=200)] = 10


class ChatSettings(Section, frozen=True):
    """Any OpenAI-compatible endpoint. Naming a model turns on what needs one."""

    model: str | None = None
    url: Endpoint = OPENAI_URL
    key_variable: VariableName | None = None  # None takes OPENAI_API_KEY, but for OpenAI alone
    vision: bool = True
    timeout_seconds: Annotated[float, Meta(gt=0)] = 60.0
    attempts: Positive = 3
    concurrency: Positive = 8
    search_seconds: Annotated[float, Meta(gt=0)] = 30.0  # the longest that a search waits for each step
    rewrites: Annotated[int, Meta(ge=0, le=20)] = 5
    rerank: bool = True
    min_rating: Annotated[int, Meta(ge=1, le=10)] = 5


class EnrichSettings(Section, frozen=True):
    """The chat model that reads documents as they are indexed. Naming one turns its stages on."""

    model: str | None = None
    url: Endpoint = OPENAI_URL
    key_variable: VariableName | None = None
    timeout_seconds: Annotated[float, Meta(gt=0)] = 300.0
    attempts: Positive = 3
    concurrency: Positive = 8
    metadata: bool = True
    figures: bool = True  # needs a model that can see
    repair: bool = False

    def __post_init__(self) -> None:
        if self.repair and not self.model:
            raise ValueError("enrich.repair needs enrich.model")


class KnowledgeSettings(Section, frozen=True):
    enabled: bool = False
    extractor: Literal["local", "chat"] = "local"
    model: str = "dslim/bert-base-NER"  # the local extractor's, for English
    expressions: Annotated[int, Meta(ge=0, le=20)] = 1  # the most triples of one chunk that become searchable


class DoiSettings(Section, frozen=True):
    lookup: bool = False
    mailto: Annotated[str, Meta(pattern=r"^[\w.+-]+@[\w.-]+$")] | None = None
    crossref_url: Endpoint = "https://api.crossref.org"
    resolver_url: Endpoint = "https://doi.org"


class UpstageSettings(Section, frozen=True):
    url: Endpoint = UPSTAGE_URL
    model: str = "document-parse"
    key_variable: VariableName | None = None  # None takes UPSTAGE_API_KEY, but for Upstage alone
    timeout_seconds: Annotated[float, Meta(gt=0)] = 300.0
    attempts: Positive = 3
    concurrency: Positive = 2


class ServeSettings(Section, frozen=True):
    upload_mb: Positive = 100
    poll_seconds: Annotated[float, Meta(gt=0)] = 2.0


class PgvectorSettings(Section, frozen=True):
    # Of the HNSW index. The first two take effect in the next generation.
    m: Annotated[int, Meta(ge=2, le=100)] = 16
    ef_construction: Annotated[int, Meta(ge=4, le=1000)] = 64
    ef_search: Annotated[int, Meta(ge=1, le=1000)] = 200

    def __post_init__(self) -> None:
        if self.ef_construction < 2 * self.m:
            raise ValueError("pgvector.ef_construction must be at least twice pgvector.m")


class OpenSearchSettings(Section, frozen=True):
    shards: Positive = 1
    replicas: Annotated[int, Meta(ge=0)] = 1  # at most: a single node gets none


class QdrantSettings(Section, frozen=True):
    path: str | None = None  # None takes DOCBEAM_QDRANT_URL, or else a folder in the output
    wait_seconds: Seconds = 30.0  # for another process to let go of the folder


class JobSettings(Section, frozen=True):
    attempts: Positive = 4
    backoff_seconds: Seconds = 1.0
    outage_seconds: Seconds = 120.0
    lease_seconds: Positive = 600
    wave_documents: Positive = 2000
    wave_mb: Positive = 64


class WatchSettings(Section, frozen=True):
    quiet_seconds: Seconds = 1.5  # a file must have stood still this long
    poll_seconds: Annotated[float, Meta(gt=0)] = 10.0  # between full listings, at the least


class ClusterSettings(Section, frozen=True):
    text_in_messages: bool = False  # whoever may publish could then overwrite any document
    # References, never values: VARIABLE=projects/P/secrets/S/versions/V
    secrets: tuple[
        Annotated[str, Meta(pattern=r"^[A-Z_][A-Z0-9_]*=projects/[\w.:-]+/secrets/[\w-]+/versions/[\w-]+$")],
        ...,
    ] = ()

    @property
    def secret_names(self) -> list[str]:
        return [reference.partition("=")[0] for reference in self.secrets]


class RebuildSettings(Section, frozen=True):
    queries_path: str | None = None  # labelled queries that a new generation must answer as well as the old
    tolerance: Share = 0.02


class IndexSpec(Section, frozen=True):
    """What shapes an index and where it lies. Each generation stores its own, for later commands."""

    index: Annotated[str, Meta(pattern="^[a-z][a-z0-9_-]{0,29}$")] = "docbeam"
    catalog: Literal["sqlite", "postgresql"] = "sqlite"
    stores: Annotated[tuple[StoreName, ...], Meta(min_length=1)] = ("local",)
    graph_schema: Annotated[str, Meta(pattern="^[a-z][a-z0-9_]{0,62}$")] | None = (
        None  # None goes by the index
    )
    root: str | None = None
    artifacts: Literal["all", "assets"] = "all"
    listing: ListingSettings = ListingSettings()
    parse: ParseSettings = ParseSettings()
    limits: Limits = Limits()
    chunk: ChunkSettings = ChunkSettings()
    embed: EmbedSettings = EmbedSettings()
    enrich: EnrichSettings = EnrichSettings()
    knowledge: KnowledgeSettings = KnowledgeSettings()
    doi: DoiSettings = DoiSettings()
    upstage: UpstageSettings = UpstageSettings()
    pgvector: PgvectorSettings = PgvectorSettings()
    opensearch: OpenSearchSettings = OpenSearchSettings()
    qdrant: QdrantSettings = QdrantSettings()
    # Names by slot, such as {"rewrite": "masks:mask"}. They are compared and shown, and never imported.
    plugins: dict[str, str] = {}

    def __post_init__(self) -> None:
        if self.knowledge.enabled and self.knowledge.extractor == "chat" and not self.enrich.model:
            raise ValueError("knowledge.extractor=chat needs enrich.model")
        if self.catalog == "postgresql" and self.index.partition("_")[0] == "kg":
            raise ValueError("on PostgreSQL the index name kg is kept for the schemas of knowledge graphs")


class Settings(IndexSpec, frozen=True):
    """An index's spec, and how this command runs."""

    workers: Positive | None = None
    search: SearchSettings = SearchSettings()
    chat: ChatSettings = ChatSettings()
    serve: ServeSettings = ServeSettings()
    jobs: JobSettings = JobSettings()
    rebuild: RebuildSettings = RebuildSettings()
    watch: WatchSettings = WatchSettings()
    cluster: ClusterSettings = ClusterSettings()

    @property
    def spec(self) -> IndexSpec:
        return IndexSpec(**{name: getattr(self, name) for name in IndexSpec.__struct_fields__})

    def with_spec(self, spec: IndexSpec) -> "Settings":
        """Take on a stored spec, save for the encoding, which holds for one command only."""
        parse = replace(spec.parse, encoding=self.parse.encoding)
        return replace(self, **asdict(spec) | {"parse": parse})

    @property
    def cores(self) -> int:
        """How many things this process may compute at once."""
        if self.workers:
            return self.workers
        return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
