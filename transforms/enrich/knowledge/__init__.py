"""The knowledge stage: bundles, then entities and triples, then one graph and its search expressions."""

from functools import partial

from msgspec.structs import replace

from docbeam.schemas.graph import Bundle
from docbeam.schemas.index import fingerprint
from docbeam.schemas.jobs import ChunkSet
from docbeam.transforms.calls import Call
from docbeam.transforms.enrich import KNOWLEDGE_VERSION, chatting, notes
from docbeam.transforms.enrich.context import EnrichContext
from docbeam.transforms.enrich.knowledge import chat, local
from docbeam.transforms.enrich.knowledge.body import Body, body_of
from docbeam.transforms.enrich.knowledge.bundles import bundle
from docbeam.transforms.enrich.knowledge.expressions import expressions
from docbeam.transforms.enrich.knowledge.findings import Findings
from docbeam.transforms.enrich.knowledge.graph import build_graph
from docbeam.transforms.pools import compute_pool


def extract_knowledge(context: EnrichContext, chunk_set: ChunkSet) -> ChunkSet:
    settings, document = context.settings.knowledge, chunk_set.document
    bundles, body = bundle(chunk_set.chunks), body_of(document)
    asked = [_call(context, body, each) for each in bundles]
    pool = chatting.pool(context) if settings.extractor == "chat" else compute_pool(context.settings)
    chunk_set, replies = context.calls.gather(chunk_set, "knowledge", asked, Findings, pool)
    found = Findings()
    for each, findings in zip(bundles, replies, strict=True):
        found.add(findings or Findings(), each.start)
    graph = build_graph(document, chunk_set.chunks, found, settings.extractor, body)
    units = expressions(graph, document.metadata, settings.expressions)
    steps = {"bundles": bundles, "entities": graph.entities, "triples": graph.triples, "expressions": units}
    chunk_set = notes.leave(context.settings, chunk_set, "knowledge", kg=graph, **steps)
    return replace(chunk_set, graph=graph, extra_units=[*chunk_set.extra_units, *units])


def _call(context: EnrichContext, body: Body, part: Bundle) -> Call[Findings]:
    text, technical = body.text, body.is_technical
    settings, own = context.settings.knowledge, text[part.start : part.end]
    if settings.extractor == "chat":
        return chat.call(
            context, text[part.context_start : part.start], own, text[part.end : part.context_end]
        )
    key = fingerprint(KNOWLEDGE_VERSION, settings.model, own, technical)
    return Call(key, partial(local.extract, own, settings.model, technical))
