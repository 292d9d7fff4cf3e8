"""Identifies the embedding model that the settings ask for, and loads one copy of it in each process."""

import threading
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from msgspec.structs import replace

from docbeam.backends.models.card import ModelCard
from docbeam.backends.models.prepared import prepare
from docbeam.backends.shared import per_process
from docbeam.schemas.index import ModelIdentity, fingerprint
from docbeam.schemas.settings import EmbedSettings

if TYPE_CHECKING:
    from docbeam.backends.models.remote import RemoteModel
    from docbeam.backends.models.sentence import Vectors


class Embedder(Protocol):
    """Gives float32 vectors of length one, from any thread. An outage is MODEL_UNAVAILABLE."""

    batch_size: int  # texts a call
    concurrency: int | None  # calls at once; None for one a core

    def embed_documents(self, texts: Sequence[str]) -> "Vectors": ...

    def embed_queries(self, texts: Sequence[str]) -> "Vectors": ...

    def embed_query(self, text: str) -> "Vectors": ...


def identify(settings: EmbedSettings) -> ModelIdentity:
    """Return the identity of the vectors that these settings give, without loading the model."""
    if settings.is_remote:
        return _remote(settings).identity()
    _, card = _prepare(settings)
    # Spelled out, because another key would make every stored index refuse its own model.
    shape = (card.digest, card.window, card.lowercase, card.pooling, card.activations)
    key = fingerprint(*shape, card.query_prefix, card.document_prefix, settings.precision)
    return ModelIdentity(settings.model, key, card.dimension)


@per_process
def load_embedder(settings: EmbedSettings) -> Embedder:
    if settings.is_remote:
        return _remote(settings)
    from docbeam.backends.models.sentence import SentenceModel

    return SentenceModel(*_prepare(settings))


def load_in_background(settings: EmbedSettings) -> None:
    """Load the model in a thread. That releases the GIL, so it overlaps with the caller's imports."""

    def load() -> None:
        with suppress(Exception):  # it fails again where the model is needed, and is reported there
            load_embedder(settings)

    if not settings.is_remote:
        import_module("docbeam.backends.models.sentence")  # two threads must not import NumPy at once
        threading.Thread(target=load, name="docbeam-model").start()


def _remote(settings: EmbedSettings) -> "RemoteModel":
    from docbeam.backends.models.remote import RemoteModel

    return RemoteModel(settings)


def _prepare(settings: EmbedSettings) -> tuple[Path, ModelCard]:
    folder, card = prepare(settings.model, settings.precision)
    if settings.query_prefix is not None:
        card = replace(card, query_prefix=settings.query_prefix)
    if settings.document_prefix is not None:
        card = replace(card, document_prefix=settings.document_prefix)
    return folder, card
