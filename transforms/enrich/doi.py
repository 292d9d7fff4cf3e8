"""The DOI stage: fills the gaps in a document's metadata from what its publisher registered."""

from functools import partial

from msgspec.structs import replace

from docbeam.backends import doi
from docbeam.schemas.document import Metadata
from docbeam.schemas.index import fingerprint
from docbeam.schemas.jobs import ChunkSet
from docbeam.transforms.calls import Call
from docbeam.transforms.counters import USAGE
from docbeam.transforms.enrich import notes
from docbeam.transforms.enrich.context import EnrichContext
from docbeam.transforms.parse.wording import HANGUL
from docbeam.transforms.pools import service_pool

_AT_ONCE = 3  # to different hosts, since each takes one request at a time


def look_up_doi(context: EnrichContext, chunk_set: ChunkSet) -> ChunkSet:
    settings, pool = context.settings.doi, service_pool("doi", _AT_ONCE)
    works = {}
    for origin, fetch, url in (
        ("crossref", doi.from_crossref, settings.crossref_url),
        ("publisher", doi.from_publisher, settings.resolver_url),
    ):
        metadata = chunk_set.document.metadata
        if not metadata.doi or _is_complete(metadata):
            break
        counted = partial(context.counters.add, {f"{USAGE}doi_calls": 1})
        call = Call(
            fingerprint(origin, url, metadata.doi.lower()), partial(fetch, metadata.doi, settings, counted)
        )
        chunk_set, [work] = context.calls.gather(chunk_set, "doi", [call], doi.Work, pool)
        if work:
            works[origin] = work
            chunk_set = notes.amend(chunk_set, metadata=_filled(metadata, work, origin))
    return notes.leave(context.settings, chunk_set, "doi", doi=works)


def _is_complete(metadata: Metadata) -> bool:
    named = (metadata.title_ko or metadata.title_en) and (metadata.authors_ko or metadata.authors_en)
    return bool(named and metadata.publication_year and metadata.journal_or_conference)


def _filled(metadata: Metadata, work: doi.Work, origin: str) -> Metadata:
    offered: dict[str, object] = {"publication_year": work.year, "journal_or_conference": work.venue}
    for language, is_korean in (("ko", True), ("en", False)):
        titles, authors = (
            [each for each in texts if bool(HANGUL.search(each)) == is_korean]
            for texts in (work.titles, work.authors)
        )
        offered |= {f"title_{language}": next(iter(titles), None), f"authors_{language}": authors}
    fields = {name: value for name, value in offered.items() if value and getattr(metadata, name) is None}
    return replace(metadata, **fields, origins=metadata.origins | dict.fromkeys(fields, origin))
