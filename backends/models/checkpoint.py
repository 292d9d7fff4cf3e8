"""Reads a Hugging Face checkpoint of the BERT or XLM-R family, from the hub or a folder."""

import json
import logging
from contextlib import suppress
from pathlib import Path
from typing import Any

import ml_dtypes  # noqa: F401  (teaches NumPy bfloat16, in which some checkpoints come)
import numpy as np
from huggingface_hub import snapshot_download
from huggingface_hub.errors import LocalEntryNotFoundError
from numpy.typing import NDArray
from safetensors.numpy import load_file
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors

from docbeam.schemas.errors import DocbeamError, UsageError

Weights = dict[str, NDArray[np.float32]]

_FAMILIES = ("bert", "xlm-roberta", "roberta")
_FILES = ["*.json", "model*.safetensors", "*Dense/model.safetensors", "vocab.txt", "README.md"]
# The models that are or were defaults. Pinned, so that workers which fetch them apart get the same weights.
PINNED_REVISIONS = {
    "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1": "1427fd652930e4ba29e8149678df786c240d8825",
    "dslim/bert-base-NER": "d1a3e8f13f8c3566299d95fcfc9a8d2382a9affc",
    "ibm-granite/granite-embedding-107m-multilingual": "d6cffd338414d6a1c1f5decfad5fec62eebc90d5",
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2": "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
}

log = logging.getLogger(__name__)


class Checkpoint:
    def __init__(self, model: str) -> None:
        self.name = model
        self.folder = Path(model) if Path(model).is_dir() else _download(model)
        self.config = self.json("config.json")
        if self.config.get("model_type") not in _FAMILIES:
            raise self.unsupported(f"is of type {self.config.get('model_type')!r}, not BERT or XLM-R")
        if self.config.get("hidden_act") != "gelu":
            raise self.unsupported("uses an activation other than GELU")
        if self.config.get("position_embedding_type", "absolute") != "absolute":
            raise self.unsupported("uses relative positions")

    @property
    def first_position(self) -> int:
        """RoBERTa counts positions from after its padding id."""
        return 0 if self.config["model_type"] == "bert" else int(self.config["pad_token_id"]) + 1

    def json(self, name: str) -> Any:
        path = self.folder / name
        return json.loads(path.read_bytes()) if path.exists() else {}

    def weights(self, subfolder: str = "") -> Weights:
        files = sorted((self.folder / subfolder).glob("model*.safetensors"))
        if not files:
            raise self.unsupported("has no model.safetensors; save it again with sentence-transformers")
        return {
            _plain_name(name): tensor.astype(np.float32, copy=False)
            for file in files
            for name, tensor in load_file(file).items()
        }

    def tokenizer(self) -> Tokenizer:
        if (self.folder / "tokenizer.json").exists():
            tokenizer = Tokenizer.from_file(str(self.folder / "tokenizer.json"))
        elif (self.folder / "vocab.txt").exists():
            tokenizer = self._word_piece_tokenizer()
        else:
            raise self.unsupported("has no tokenizer.json; save it again with sentence-transformers")
        tokenizer.padding = tokenizer.truncation = None
        return tokenizer

    def unsupported(self, reason: str) -> UsageError:
        return UsageError(f"The model {self.name} {reason}.")

    def _word_piece_tokenizer(self) -> Tokenizer:
        words = (self.folder / "vocab.txt").read_text(encoding="utf-8").removesuffix("\n").split("\n")
        vocabulary = {word: number for number, word in enumerate(words)}
        tokenizer = Tokenizer(models.WordPiece(vocabulary))
        lowercase = self.json("tokenizer_config.json").get("do_lower_case", True)
        tokenizer.normalizer = normalizers.BertNormalizer(lowercase=lowercase)
        tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
        single: list[dict[str, Any]] = [
            {"ids": [vocabulary["[CLS]"]]},
            {"seq": "A"},
            {"ids": [vocabulary["[SEP]"]]},
        ]
        second = [{"seq": "B", "type_id": 1}, single[-1] | {"type_id": 1}]
        tokenizer.post_processor = processors.TemplateProcessing(single, single + second)
        return tokenizer


def _plain_name(name: str) -> str:
    name = name.removeprefix("bert.").removeprefix("roberta.")
    return name.replace("LayerNorm.gamma", "LayerNorm.weight").replace("LayerNorm.beta", "LayerNorm.bias")


def _download(model: str) -> Path:
    files: dict[str, Any] = {"allow_patterns": _FILES, "ignore_patterns": ["onnx/*", "openvino/*"]}
    if revision := PINNED_REVISIONS.get(model):
        with suppress(OSError):
            return Path(snapshot_download(model, revision=revision, **files))
    try:
        # Some mirrors hold only the main branch. An index still refuses weights other than its own.
        folder = Path(snapshot_download(model, **files))
    except (OSError, ValueError) as error:
        kind = DocbeamError if isinstance(error, LocalEntryNotFoundError) else UsageError
        raise kind(
            f"The model {model} is no folder, and could not be fetched from Hugging Face "
            f"({type(error).__name__}). Check its name and the network, or give a folder."
        ) from error
    if revision and folder.name != revision:
        log.warning("The hub did not give %s at revision %s, so its latest is used.", model, revision)
    return folder
