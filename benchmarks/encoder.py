"""Ways to run the encoder, each against plain int8: speed, and cosine to fp32.

    python -m benchmarks.encoder TEXTS_FOLDER [--model NAME] [--texts 60]

It embeds the first 1,000 characters of the folder's .txt files, on one thread. The model must pool its first
token. OpenVINO and CTranslate2 are timed too if they are installed.
"""

import argparse
import random
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks import encoder_runtimes
from docbeam.backends.models.checkpoint import Checkpoint
from docbeam.backends.models.encoder import open_session
from docbeam.backends.models.onnx_graph import GraphBuilder, HalfAttentionBuilder, save_encoder
from docbeam.schemas.settings import EmbedSettings

_PLAIN, _PACKED = "int8", "eight texts a call"
_PACKED_TEXTS = 8  # copies of one, so that there is no padding: the most that packing could gain

Run = Callable[[list[int]], np.ndarray]  # from token ids to the first token's state


class FlashAttention(GraphBuilder):
    def projected(self, state, name):
        parts = (f"{name}.attention.self.{part}" for part in ("query", "key", "value"))
        return [self.dense(*self.folded(state, part)) for part in parts]

    def attention(self, state, name):
        projected = self.projected(state, name)
        return self.node("MultiHeadAttention", *projected, domain="com.microsoft", num_heads=self.heads)


class Int8Attention(FlashAttention):
    """Both products in int8, and the softmax in fp32."""

    def by_head(self, state, name):
        shape = np.array([-1, self.heads, self.config["hidden_size"] // self.heads])
        orders = ([1, 0, 2], [1, 2, 0], [1, 0, 2])
        return [
            self.node("Transpose", self.node("Reshape", each, shape), perm=order)
            for each, order in zip(self.projected(state, name), orders, strict=True)
        ]

    def attention(self, state, name):
        width = self.config["hidden_size"]
        query, key, value = self.by_head(state, name)
        query = self.node("Mul", query, np.array([(width // self.heads) ** -0.5], np.float32))
        mixed = self.product(self.node("Softmax", self.product(query, key)), value)
        return self.node("Reshape", self.node("Transpose", mixed, perm=[1, 0, 2]), np.array([1, -1, width]))

    def product(self, left, right):
        (a, a_scale, a_zero), (b, b_scale, b_zero) = map(self.quantised, (left, right))
        return self.node(
            "MatMulIntegerToFloat", a, b, a_scale, b_scale, a_zero, b_zero, domain="com.microsoft"
        )

    def quantised(self, value):
        name = self.node("DynamicQuantizeLinear", value)
        self.nodes[-1].output.extend([f"{name}_scale", f"{name}_zero"])
        return self.nodes[-1].output


def variants(checkpoint: Checkpoint, folder: Path) -> Iterator[tuple[str, Run]]:
    weights = checkpoint.weights()
    words, positions, types = (
        weights[f"embeddings.{name}_embeddings.weight"] for name in ("word", "position", "token_type")
    )
    positions = positions[checkpoint.first_position :] + types[0]

    def vectors(ids: list[int]) -> np.ndarray:
        return (words[ids] + positions[: len(ids)])[None]

    def run(session, copies: int, ids: list[int]) -> np.ndarray:
        return session.run(None, {"vectors": vectors(ids).repeat(copies, axis=0)})[0][0, 0]

    for name, builder, int8, first_only in (
        ("fp32", GraphBuilder, False, True),
        (_PLAIN, GraphBuilder, True, True),
        (_PACKED, GraphBuilder, True, True),
        ("the whole last layer", GraphBuilder, True, False),
        ("flash attention", FlashAttention, True, True),
        ("attention in fp16", HalfAttentionBuilder, True, True),
        ("attention in int8", Int8Attention, True, True),
    ):
        graph = builder(weights, checkpoint.config, int8=int8, first_only=first_only).encoder()
        graph.graph.input[0].type.tensor_type.shape.dim[0].dim_param = "texts"
        graph.graph.output[0].type.tensor_type.shape.dim[0].dim_param = "texts"
        save_encoder(graph, folder / f"{name}.onnx", int8=int8)
        yield (
            name,
            partial(run, open_session(folder / f"{name}.onnx"), _PACKED_TEXTS if name == _PACKED else 1),
        )
    with suppress(ImportError):
        yield "OpenVINO", encoder_runtimes.with_openvino(checkpoint, weights, vectors, folder)
    with suppress(ImportError):
        yield "CTranslate2, int8", encoder_runtimes.with_ctranslate2(checkpoint, weights, folder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--model", default=EmbedSettings().model)
    parser.add_argument("--texts", type=int, default=60)
    options = parser.parse_args()
    checkpoint = Checkpoint(options.model)
    tokenizer = checkpoint.tokenizer().compile()
    files = random.Random(0).sample(sorted(options.folder.rglob("*.txt")), options.texts)
    encoded = [tokenizer.encode(file.read_text()[:1000]).ids for file in files]
    texts = [[*ids[:-1][:511], ids[-1]] for ids in encoded]
    with tempfile.TemporaryDirectory() as folder:
        runs = dict(variants(checkpoint, Path(folder)))
        seconds, states = dict.fromkeys(runs, 0.0), {name: [] for name in runs}
        for ids in texts:  # in turn, so that a busy machine slows all alike
            for name, run in runs.items():
                started = time.process_time()
                state = run(ids)
                seconds[name] += time.process_time() - started
                states[name].append(state / np.linalg.norm(state))
    seconds[_PACKED] /= _PACKED_TEXTS
    tokens = sum(map(len, texts))
    print(f"{tokens / len(texts):.0f} tokens a text; {tokens / seconds[_PLAIN]:.0f} a CPU second")
    for name in runs:
        cosines = (np.array(states[name]) * states["fp32"]).sum(axis=1)
        ratio = seconds[name] / seconds[_PLAIN]
        print(f"{name:22} {ratio:5.2f}x the time; cosine {cosines.mean():.4f}, at least {cosines.min():.4f}")


if __name__ == "__main__":
    main()
