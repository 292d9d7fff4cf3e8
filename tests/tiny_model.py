"""A real but tiny BERT checkpoint with random weights, for tests that need vectors but no meaning."""

import json
import string

import numpy as np
from safetensors.numpy import save_file

WIDTH, WINDOW = 32, 128


def build_tiny_model(folder, seed=0):
    folder.mkdir(parents=True)
    jamo = [chr(code) for code in (*range(0x1100, 0x1113), *range(0x1161, 0x1176), *range(0x11A8, 0x11C3))]
    letters = [*string.ascii_lowercase, *string.digits, *jamo]
    vocabulary = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", *string.punctuation, *letters]
    vocabulary += [f"##{letter}" for letter in letters]
    (folder / "vocab.txt").write_text("\n".join(vocabulary), encoding="utf-8")
    config = {"model_type": "bert", "hidden_act": "gelu", "num_hidden_layers": 1, "num_attention_heads": 2}
    (folder / "config.json").write_text(json.dumps(config | {"hidden_size": WIDTH}))

    random = np.random.default_rng(seed)
    weights = {
        "embeddings.word_embeddings.weight": random.normal(size=(len(vocabulary), WIDTH)),
        "embeddings.position_embeddings.weight": random.normal(size=(WINDOW, WIDTH)) / 10,
        "embeddings.token_type_embeddings.weight": random.normal(size=(2, WIDTH)) / 10,
    }
    layer = "encoder.layer.0"
    attention = [f"attention.self.{part}" for part in ("query", "key", "value")]
    for name in (*attention, "attention.output.dense", "intermediate.dense", "output.dense"):
        weights[f"{layer}.{name}.weight"] = random.normal(size=(WIDTH, WIDTH)) / 10
        weights[f"{layer}.{name}.bias"] = random.normal(size=WIDTH) / 10
    for name in ("embeddings", f"{layer}.attention.output", f"{layer}.output"):
        weights[f"{name}.LayerNorm.weight"] = np.ones(WIDTH)
        weights[f"{name}.LayerNorm.bias"] = np.zeros(WIDTH)
    save_file(
        {name: value.astype(np.float32) for name, value in weights.items()}, folder / "model.safetensors"
    )
    return folder
