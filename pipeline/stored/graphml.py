"""A knowledge graph as GraphML, which Gephi, yEd and NetworkX read."""

import re
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from docbeam.schemas.graph import Graph

_KEYS = {
    "node": {"name": "string", "type": "string", "mentions": "int", "score": "double"},
    "edge": {"predicate": "string", "evidence": "string", "start": "int", "end": "int", "page_no": "int"},
}
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def to_graphml(graph: Graph) -> bytes:
    root = Element("graphml", xmlns="http://graphml.graphdrawing.org/xmlns")
    for owner, keys in _KEYS.items():
        for key, kind in keys.items():
            SubElement(root, "key", {"id": key, "for": owner, "attr.name": key, "attr.type": kind})
    body = SubElement(root, "graph", edgedefault="directed")
    ids = {entity.name: f"n{number}" for number, entity in enumerate(graph.entities)}
    for entity in graph.entities:
        _fill(
            SubElement(body, "node", id=ids[entity.name]),
            entity.name,
            entity.type,
            len(entity.mentions),
            entity.score,
        )
    for triple in graph.triples:
        edge, at = (
            SubElement(body, "edge", source=ids[triple.subject], target=ids[triple.object]),
            triple.evidence,
        )
        _fill(edge, triple.predicate, at.text, at.start, at.end, at.page_no)
    indent(root)
    document: bytes = tostring(root, "utf-8", xml_declaration=True)
    return document + b"\n"


def _fill(element: Element, *values: object) -> None:
    for key, value in zip(_KEYS[element.tag], values, strict=True):
        if value is not None:
            SubElement(element, "data", key=key).text = _NOT_IN_XML.sub(" ", str(value))
