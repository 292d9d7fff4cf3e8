"""Turns a checkpoint into the folder that `Encoder` loads."""

import hashlib
import logging
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec
import numpy as np
import onnx
from safetensors.numpy import save_file

from docbeam.backends.models.card import CARD, ModelCard
from docbeam.backends.models.checkpoint import Checkpoint, Weights
from docbeam.backends.models.encoder import open_session
from docbeam.backends.models.onnx_graph import GraphBuilder, Tensor, builders, save_encoder

_POOLINGS = {
    "cls": "cls_token",
    "max": "max_tokens",
    "mean": "mean_tokens",
    "mean_sqrt_len_tokens": "mean_sqrt_len_tokens",
}
_SAMPLE = "The library lends five books for 20 days. 도서관은 매주 월요일에 문을 닫습니다."
_LEAST_COSINE = 0.95  # of int8's hidden states to fp32's
_AS_GOOD = 0.003  # a smaller difference in that cosine is rounding noise

log = logging.getLogger(__name__)


def convert(model: str, folder: Path, *, int8: bool) -> None:
    checkpoint = Checkpoint(model)
    weights = checkpoint.weights()
    tokenizer = checkpoint.tokenizer()
    # What is outside the encoder: a classifier's head, or a sentence model's dense layers.
    head = {name: weights[name] for name in weights if name.startswith(("pooler.", "classifier."))}
    pooling, activations = _sentence_modules(checkpoint, head)
    words = weights["embeddings.word_embeddings.weight"]
    positions = weights["embeddings.position_embeddings.weight"][checkpoint.first_position :]

    (folder / "tokenizer.json").write_text(tokenizer.to_str(), encoding="utf-8")
    np.save(folder / "words.npy", words.astype(np.float16) if int8 else words)
    types = weights["embeddings.token_type_embeddings.weight"]
    save_file({"positions": positions, "types": types, **head}, folder / "tables.safetensors")

    def build(builder: type[GraphBuilder], int8: bool) -> onnx.ModelProto:
        return builder(weights, checkpoint.config, int8=int8, first_only=pooling == ["cls"]).encoder()

    if int8:
        ids = tokenizer.compile().encode(_SAMPLE).ids[: len(positions)]
        sample = words[ids] + positions[: len(ids)] + types[0]
        _save_int8(build, builders(checkpoint.config), sample, folder / "encoder.onnx")
    else:
        save_encoder(build(GraphBuilder, False), folder / "encoder.onnx", int8=False)

    sentence_config = checkpoint.json("sentence_bert_config.json")
    window = sentence_config.get("max_seq_length") or checkpoint.json("tokenizer_config.json").get(
        "model_max_length"
    )
    query_prefix, document_prefix = _prefixes(checkpoint)
    last_dense = head.get(f"dense.{len(activations) - 1}.weight")
    labels = checkpoint.config.get("id2label", {})
    card = ModelCard(
        digest=_digest({**weights, **head}),
        dimension=words.shape[1] * len(pooling) if last_dense is None else len(last_dense),
        window=int(min(window or len(positions), len(positions))),
        lowercase=bool(sentence_config.get("do_lower_case")),
        pooling=pooling,
        activations=activations,
        query_prefix=query_prefix,
        document_prefix=document_prefix,
        labels=[labels[number] for number in sorted(labels, key=int)],
    )
    (folder / CARD).write_bytes(msgspec.json.encode(card))


def _save_int8(
    build: Callable[[type[GraphBuilder], bool], onnx.ModelProto],
    choices: list[type[GraphBuilder]],
    sample: Tensor,
    path: Path,
) -> None:
    """Save the fastest graph that agrees with fp32 on this processor. Some x86 ones saturate on 8 bits."""

    def states(graph: Path) -> Tensor:
        rows: Tensor = open_session(graph).run(None, {"vectors": sample[None]})[0][0]
        rows /= np.linalg.norm(rows, axis=1, keepdims=True)
        return rows

    with TemporaryDirectory(dir=path.parent) as folder:
        save_encoder(build(GraphBuilder, False), exact := Path(folder, "fp32.onnx"), int8=False)
        wanted, cosines = states(exact), dict[Path, float]()
        for seven_bits in (False, True):
            for builder in choices:
                tried = Path(folder, f"{len(cosines)}.onnx")
                save_encoder(build(builder, True), tried, int8=True, seven_bits=seven_bits)
                cosines[tried] = float(np.nan_to_num(states(tried) * wanted).sum(axis=1).mean())
            if max(cosines.values()) >= _LEAST_COSINE:
                break
        best = [tried for tried, cosine in cosines.items() if cosine >= max(cosines.values()) - _AS_GOOD][-1]
        best.replace(path)
    if cosines[best] < _LEAST_COSINE:
        log.warning(
            "In int8 this model has a cosine of only %.2f to fp32. Use embed.precision=fp32.", cosines[best]
        )


def _sentence_modules(checkpoint: Checkpoint, head: Weights) -> tuple[list[str], list[str]]:
    """Return the pooling modes and the dense layers' activations, and put their weights into `head`."""
    pooling = ["mean"]
    activations: list[str] = []
    for module in checkpoint.json("modules.json"):
        kind, config = (
            module["type"].rpartition(".")[2],
            checkpoint.json(f"{module['path'] or '.'}/config.json"),
        )
        if kind == "Pooling":
            named = config.get("pooling_mode") or [
                mode for mode, flag in _POOLINGS.items() if config.get(f"pooling_mode_{flag}")
            ]
            pooling = [named] if isinstance(named, str) else named
            if not pooling or set(pooling) - set(_POOLINGS) or not config.get("include_prompt", True):
                raise checkpoint.unsupported("pools its tokens in a way that docbeam does not know")
        elif kind == "Dense":
            for name, tensor in checkpoint.weights(module["path"]).items():
                head[name.replace("linear", f"dense.{len(activations)}")] = tensor
            activations.append(config["activation_function"].rpartition(".")[2])
        elif kind not in ("Transformer", "Normalize"):
            raise checkpoint.unsupported(f"has a {kind} module, which docbeam cannot run")
    if set(activations) - {"Tanh", "Identity"}:
        raise checkpoint.unsupported("has a dense layer whose activation docbeam cannot run")
    return pooling, activations


def _prefixes(checkpoint: Checkpoint) -> tuple[str, str]:
    prompts = checkpoint.json("config_sentence_transformers.json").get("prompts") or {}
    if any(prompts.values()):
        return prompts.get("query", ""), prompts.get("document") or prompts.get("passage", "")
    # The E5 family and its descendants state their prefixes in the model card alone.
    readme = checkpoint.folder / "README.md"
    if readme.exists() and all(mark in readme.read_bytes() for mark in (b"query: ", b"passage: ")):
        return "query: ", "passage: "
    return "", ""


def _digest(weights: Weights) -> str:
    digest = hashlib.sha256()
    for name in sorted(weights):
        digest.update(np.ascontiguousarray(weights[name]).data)
    return digest.hexdigest()
