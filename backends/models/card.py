"""What is known about a prepared model, as stored beside its weights."""

import msgspec

CARD = "card.json"


class ModelCard(msgspec.Struct, frozen=True):
    digest: str  # of the weights, so that a model is known by what it is, not by where it lies
    dimension: int
    window: int
    lowercase: bool
    pooling: list[str]
    activations: list[str]
    query_prefix: str
    document_prefix: str
    labels: list[str] = []  # a classifier's, in the order of its scores
