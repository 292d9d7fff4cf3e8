"""Builds an index of any size through the real ingest, without the time that embedding it would take.

Each chunk joins four pieces of the BEIR sets under CORPUS/retrieval, and each piece has its real vector. A
chunk's vector is the mix of its pieces' vectors, and is put in the cache beforehand.
"""

import json
import random
from datetime import date, timedelta
from pathlib import Path
from typing import Any

import numpy as np

import docbeam
from docbeam.backends.catalog import vectors
from docbeam.backends.catalog.database import in_pages
from docbeam.backends.models.embedding import identify, load_embedder
from docbeam.backends.workspace import Workspace
from docbeam.retrieval.evaluate.beir import LabelledSet
from docbeam.schemas.settings import EmbedSettings
from docbeam.schemas.text import canonical

CHUNKS_A_DOCUMENT = 20
FIRST_DAY, DAYS = date(2020, 1, 1), 1000
_SETS = ("autorag_ko", "cranfield_en")
_PIECE, _PIECES_A_SET = 200, 3000


class Library:
    def __init__(self, corpus: Path, work: Path) -> None:
        self._sets = [LabelledSet(corpus / "retrieval" / name) for name in _SETS]
        self._work = work

    def queries(self, count: int) -> list[str]:
        return [question.text for each in self._sets for question in each.questions[: count // len(_SETS)]]

    def index(self, chunks: int, settings: dict[str, Any] | None = None) -> Path:
        """Return the output folder. One that an earlier call made is only brought up to date."""
        output, manifest = self._work / f"index-{chunks}", self._work / f"rows-{chunks}.jsonl"
        if not manifest.exists():
            self.write_rows(manifest, output, chunks // CHUNKS_A_DOCUMENT)
        docbeam.ingest(manifest=manifest, output=output, settings={"artifacts": "assets", **(settings or {})})
        return output

    def write_rows(self, manifest: Path, output: Path, documents: int, seed: int = 0) -> None:
        dice, model = random.Random(seed), identify(EmbedSettings())
        embedded = list(map(self._embedded_pieces, _SETS, self._sets))
        with Workspace.open(output, must_exist=False) as workspace, manifest.open("w") as file:
            workspace.create_catalog()
            for page in in_pages(range(documents), 500):
                cached = {}
                for number in page:
                    pieces, centre, offsets = dice.choice(embedded)
                    drawn = [dice.sample(range(len(pieces)), 4) for _ in range(CHUNKS_A_DOCUMENT)]
                    texts = [canonical("".join(pieces[at] for at in own)).strip() for own in drawn]
                    mixed = centre + offsets[drawn].sum(axis=1) / 2  # as far from the centre as a real one
                    mixed /= np.linalg.norm(mixed, axis=1, keepdims=True)
                    for text, vector in zip(texts, mixed.astype("<f4"), strict=True):
                        cached[vectors.key(model, text)] = vector.tobytes()
                    own = {"team": f"t{number % 100}", "site": dice.choice(["busan", "seoul"])}
                    own["signed"] = str(FIRST_DAY + timedelta(dice.randrange(DAYS)))
                    print(json.dumps({"id": str(number), "text": "\n\n".join(texts), **own}), file=file)
                vectors.save(workspace.catalog, cached)

    def _embedded_pieces(self, name: str, labelled: LabelledSet) -> tuple[list[str], np.ndarray, np.ndarray]:
        """Return the pieces, the centre of their vectors, and how each differs from it."""
        text = " ".join(word for _, passage in labelled.corpus() for word in passage.split())
        pieces = [text[at : at + _PIECE] for at in range(0, len(text) - _PIECE, _PIECE)][:_PIECES_A_SET]
        if not (saved := self._work / f"{name}.npy").exists():
            self._work.mkdir(parents=True, exist_ok=True)
            np.save(saved, load_embedder(EmbedSettings()).embed_documents(pieces))
        real = np.load(saved)
        return pieces, real.mean(axis=0), real - real.mean(axis=0)
