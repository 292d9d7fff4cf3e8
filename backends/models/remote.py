"""Embeddings from an OpenAI-compatible endpoint."""

import math
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import TYPE_CHECKING

import msgspec
import numpy as np

from docbeam.backends.models.endpoint import Endpoint, ModelError
from docbeam.backends.models.prepared import cache_folder, write_cache_file
from docbeam.schemas.index import ModelIdentity, fingerprint
from docbeam.schemas.settings import OPENAI_DIMENSIONS, OPENAI_URL, EmbedSettings

if TYPE_CHECKING:
    from docbeam.backends.models.sentence import Vectors

# OpenAI takes 300,000 tokens a request, and a token is at least a byte.
_REQUEST_BYTES = 290_000
_SHORTEST_PIECE = 64
_QUERY_SECONDS = 10  # after which a search goes on with keywords alone


class _Item(msgspec.Struct):
    embedding: list[float]
    index: int | None = None  # Gemini leaves it out; then the order of the items holds


class _Embeddings(msgspec.Struct):
    data: list[_Item]


class RemoteModel:
    def __init__(self, settings: EmbedSettings) -> None:
        self.batch_size = settings.batch_size
        self.concurrency: int | None = settings.concurrency
        self._settings = settings
        self._endpoint = Endpoint("embed", settings.url or OPENAI_URL, settings)
        self._memo = cache_folder() / "endpoints" / f"dimension-{fingerprint(settings.url, settings.model)}"
        self._dimension = (
            settings.dimensions or OPENAI_DIMENSIONS.get(settings.model) or self._learn_dimension()
        )

    def identity(self) -> ModelIdentity:
        """The address is no part of it, so that a server can move."""
        settings = self._settings
        shaping = (settings.query_prefix or "", settings.document_prefix or "", settings.input_bytes)
        return ModelIdentity(
            settings.model, fingerprint(settings.model, self._dimension, shaping), self._dimension
        )

    def embed_documents(self, texts: Sequence[str]) -> "Vectors":
        return self._embed(texts, self._settings.document_prefix or "", math.inf)

    def embed_queries(self, texts: Sequence[str]) -> "Vectors":
        return self._embed(texts, self._settings.query_prefix or "", math.inf)

    def embed_query(self, text: str) -> "Vectors":
        deadline = time.monotonic() + _QUERY_SECONDS
        vector: Vectors = self._embed([text], self._settings.query_prefix or "", deadline)[0]
        return vector

    def _embed(self, texts: Sequence[str], prefix: str, deadline: float) -> "Vectors":
        """A text over the limit is the mean of its pieces."""
        room = max(_SHORTEST_PIECE, self._settings.input_bytes - len(prefix.encode()))
        pieces = [_pieces(text, room) for text in texts]
        batches = self._batches([piece for own in pieces for piece in own], len(prefix.encode()))
        vectors = iter([each for batch in batches for each in self._fitting(batch, prefix, deadline)])
        return np.stack([_unit(np.sum(list(islice(vectors, len(own))), axis=0)) for own in pieces])

    def _batches(self, pieces: list[str], overhead: int) -> Iterator[list[str]]:
        batch: list[str] = []
        size = 0
        for piece in pieces:
            length = overhead + len(piece.encode())
            if batch and (len(batch) == self.batch_size or size + length > _REQUEST_BYTES):
                yield batch
                batch, size = [], 0
            batch.append(piece)
            size += length
        yield batch

    def _fitting(self, batch: list[str], prefix: str, deadline: float) -> list["Vectors"]:
        """What a server finds too long is halved: first the batch, then the text."""
        try:
            vectors = self._request([prefix + piece for piece in batch], deadline)
        except ModelError as error:
            if not error.too_long or (len(batch) == 1 and len(batch[0]) < _SHORTEST_PIECE):
                raise
            halves = _halves(batch[0]) if len(batch) == 1 else None
            parts = (
                [[half] for half in halves]
                if halves
                else [batch[: len(batch) // 2], batch[len(batch) // 2 :]]
            )
            vectors = [each for part in parts for each in self._fitting(part, prefix, deadline)]
            return [_unit(np.sum(vectors, axis=0))] if halves else vectors
        if any(len(vector) != self._dimension for vector in vectors):
            self._memo.unlink(missing_ok=True)
            raise self._endpoint.error(
                f"no longer gives vectors of {self._dimension} numbers. Check embed.dimensions; if it "
                "serves another model now, run `docbeam ingest --rebuild`."
            )
        return vectors

    def _request(self, inputs: list[str], deadline: float) -> list["Vectors"]:
        settings = self._settings
        body = {"model": settings.model, "input": inputs, "encoding_format": "float"}
        shortened = {"dimensions": settings.dimensions} if settings.dimensions else {}
        reply = self._endpoint.post("embeddings", body | shortened, _Embeddings, deadline)
        indexes = [at if item.index is None else item.index for at, item in enumerate(reply.data)]
        vectors = [np.array(reply.data[at].embedding) for at in np.argsort(indexes)]
        if sorted(indexes) != list(range(len(inputs))) or not all(map(np.any, vectors)):
            raise self._endpoint.error("did not give one vector for each text. Check embed.model.")
        return [_unit(vector) for vector in vectors]

    def _learn_dimension(self) -> int:
        """Asked once and remembered, so that a run with nothing to embed needs no endpoint."""
        with suppress(OSError, ValueError):
            return int(self._memo.read_text())
        dimension = len(self._request(["docbeam"], math.inf)[0])
        write_cache_file(self._memo, str(dimension).encode())
        return dimension


def _pieces(text: str, room: int) -> list[str]:
    if len(text.encode()) <= room:
        return [text]
    return [piece for half in _halves(text) for piece in _pieces(half, room)]


def _halves(text: str) -> tuple[str, str]:
    middle = len(text) // 2
    cut = text.rfind(" ", middle // 2, middle) + 1 or middle
    return text[:cut], text[cut:]


def _unit(vector: "Vectors") -> "Vectors":
    return np.asarray(vector / (np.linalg.norm(vector) or 1), np.float32)
