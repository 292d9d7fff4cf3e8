"""The model of every contender, as the peers load it, through sentence-transformers."""

import json
import platform
from pathlib import Path
from typing import Any

NAME = "ibm-granite/granite-embedding-107m-multilingual"
CHUNK_TOKENS = 256  # about as long as docbeam's chunks; the model's whole window would slow the peers down


def options(model: str) -> dict[str, Any]:
    """`model` is the hub name, or the folder that `quantise` made."""
    if model == NAME:
        return {}
    return {"backend": "onnx", "model_kwargs": {"file_name": "onnx/model_int8.onnx"}}


def quantise(folder: str) -> None:
    """The ONNX int8 option, as sentence-transformers' guide sets it up."""
    from sentence_transformers import SentenceTransformer, export_dynamic_quantized_onnx_model

    SentenceTransformer(NAME).save(folder)
    model = SentenceTransformer(folder, backend="onnx")
    kernels = "arm64" if platform.machine() in ("aarch64", "arm64") else "avx512_vnni"
    export_dynamic_quantized_onnx_model(model, kernels, folder, file_suffix="int8")


def encode(model: str, texts_file: str, vectors_file: str) -> None:
    import numpy as np
    from sentence_transformers import SentenceTransformer

    texts = json.loads(Path(texts_file).read_text())
    vectors = SentenceTransformer(model, **options(model)).encode(texts, normalize_embeddings=True)
    np.save(vectors_file, vectors)
