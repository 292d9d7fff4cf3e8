"""Selects the ranked chunks that become hits, and how much of its section each one shows."""

from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import Connection

from docbeam.backends.catalog import lookup
from docbeam.backends.catalog.database import in_pages
from docbeam.backends.catalog.lookup import Place
from docbeam.retrieval.search.duplicates import Passage, ShownPassages
from docbeam.retrieval.search.ranking import Ranked
from docbeam.schemas.document import Chunk
from docbeam.schemas.settings import SearchSettings

_NEIGHBOURS = 3  # chunks on either side that may join a hit's section text


class Selected(NamedTuple):
    ranked: Ranked
    chunk: Chunk
    section: list[Chunk]
    also_in: dict[str, None]  # as an ordered set


def select_chunks(
    db: Connection,
    generation: int,
    ranking: Sequence[Ranked],
    count: int,
    query: str,
    settings: SearchSettings,
) -> list[Selected]:
    """Return the best chunks that are neither within a better hit's text nor a copy of it."""
    selected: list[Selected] = []
    shown: set[Place] = set()
    originals, around = ShownPassages(query, settings.near_duplicate), range(-_NEIGHBOURS, _NEIGHBOURS + 1)
    for page in in_pages(ranking, count + 2):
        places = {(each.place[0], each.place[1] + step) for each in page for step in around}
        chunks = lookup.chunks(db, generation, places)
        for ranked in page:
            if ranked.place in shown:
                continue
            document_id, passage = ranked.place[0], Passage(chunks[ranked.place].text)
            if (at := originals.find_original(passage)) is not None:
                if document_id != selected[at].ranked.place[0]:
                    selected[at].also_in[document_id] = None
            elif len(selected) < count:
                section = _section(chunks, ranked.place, shown, settings.section_characters)
                shown.update((document_id, chunk.index) for chunk in section)
                originals.add(passage)
                selected.append(Selected(ranked, chunks[ranked.place], section, {}))
        if len(selected) == count:
            break
    return selected


def _section(chunks: dict[Place, Chunk], place: Place, shown: set[Place], most: int) -> list[Chunk]:
    """Return the chunk with its neighbours under the same heading, in at most `most` characters."""
    section = [chunks[place]]
    for _ in range(_NEIGHBOURS):
        for step in (1, -1):
            edge = section[-1 if step > 0 else 0]
            beside = (place[0], edge.index + step)
            chunk = chunks.get(beside)
            if chunk and beside not in shown and _continues(*(edge, chunk)[::step]):
                grown = [*section, chunk] if step > 0 else [chunk, *section]
                if grown[-1].end - grown[0].start <= most:
                    section = grown
    return section


def _continues(before: Chunk, after: Chunk) -> bool:
    """An abstract is numbered first wherever it stands, so neighbours by number may lie far apart."""
    return before.section_path == after.section_path and before.start < after.start <= before.end + 8
