"""The embedded index's first pass over compressed codes, against an exact scan."""

import numpy as np
import pytest

import docbeam
from docbeam.backends.stores import nearest, replica
from tests.project import prose


def unit(vectors):
    return (vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)).astype("<f4")


def blocks_of(vectors, folder):
    return [nearest.load_block(vectors, at, folder) for at in range(len(vectors) // nearest.BLOCK_ROWS)]


@pytest.mark.parametrize("dimension", [96, 33])
def test_it_finds_what_an_exact_scan_does_among_any_share_of_the_rows(tmp_path, dimension):
    dice = np.random.default_rng(0)
    vectors = unit(dice.normal(size=(2 * nearest.BLOCK_ROWS + 500, dimension)) + 1)
    blocks, queries = blocks_of(vectors, tmp_path), unit(dice.normal(size=(20, dimension)) + 1)
    for share in (1, 0.5, 0.05, 0.001, 0):
        wanted, missed = dice.random(len(vectors)) < share, 0
        for query in queries:
            rows, scores = nearest.nearest(vectors, blocks, wanted, query, 10)
            exact = np.flatnonzero(wanted)[np.argsort(-(vectors[wanted] @ query))[:10]]
            assert len(rows) == len(exact) and wanted[rows].all()
            assert scores == pytest.approx(sorted(vectors[rows] @ query, reverse=True), abs=1e-5)
            missed += len(set(exact) - set(rows))
        assert missed <= 4


def test_a_block_of_equal_vectors_is_searched_like_any_other(tmp_path):
    vectors = np.tile(unit(np.arange(1, 9)), (nearest.BLOCK_ROWS, 1))
    everything = np.ones(len(vectors), bool)
    _, scores = nearest.nearest(vectors, blocks_of(vectors, tmp_path), everything, vectors[0], 10)
    assert scores == pytest.approx([1] * 10)


def test_lost_or_damaged_codes_are_made_again_and_a_removed_document_stays_out(project, monkeypatch):
    for module in (nearest, replica):
        monkeypatch.setattr(module, "BLOCK_ROWS", 640)
    for number in range(3):
        project.write(
            f"{number}.md", "".join(f"## {at}\n\n{prose(450 * number + at, 1, 1)}\n\n" for at in range(450))
        )
    project.ingest()

    def found():
        by_vector = {"search.keyword_weight": 0, "search.min_score": 0}
        hits = docbeam.search(prose(457, 1, 1), output=project.output, settings=by_vector).hits
        return [(hit.source.rpartition("/")[2], hit.chunk_index) for hit in hits]

    before, (first, second) = found(), sorted(project.output.glob("index/*/codes/*"))
    assert len(before) == 10 and "1.md" in dict(before)
    content = first.read_bytes()
    first.write_bytes(content[:1000])
    second.unlink()
    assert found() == before and first.read_bytes() == content and second.exists()
    (project.docs / "1.md").unlink()
    project.ingest(prune=True)
    assert len(found()) == 10 and "1.md" not in dict(found())
