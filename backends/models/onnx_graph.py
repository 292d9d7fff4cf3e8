"""Builds a BERT encoder from its weights, for ONNX Runtime. No torch needed."""

import logging
import platform
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from onnxruntime.quantization import QuantType, quantize_dynamic

from docbeam.backends.models.checkpoint import Weights

Tensor = NDArray[np.float32]

_FUSED = "com.microsoft"


def save_encoder(model: onnx.ModelProto, path: Path, *, int8: bool, seven_bits: bool = False) -> None:
    """`seven_bits` halves the weights' range, so that no sum of two products can saturate."""
    if not int8:
        onnx.save(model, path, save_as_external_data=True, location=f"{path.name}.data")
        return
    logging.disable(logging.WARNING)  # it advises, on the root logger, a fusion that is already done
    try:
        quantize_dynamic(
            model,
            path,
            op_types_to_quantize=["MatMul", "Attention"],
            per_channel=True,
            reduce_range=seven_bits,
            weight_type=QuantType.QInt8,
            extra_options={"DefaultTensorType": TensorProto.FLOAT},
        )
    finally:
        logging.disable(logging.NOTSET)


class _Normalised(NamedTuple):
    """A layer norm's result, before and after its own scale and shift."""

    unit: str
    scale: Tensor
    shift: Tensor
    value: str


class GraphBuilder:
    """The graph maps summed token, position and type vectors of one text to its hidden states.

    With `first_only` it gives the first token's state alone, which spares most of the last layer.
    """

    def __init__(self, weights: Weights, config: dict[str, Any], *, int8: bool, first_only: bool) -> None:
        self.first_only = first_only
        self.weights = weights
        self.config = config
        self.heads = config["num_attention_heads"]
        # The tanh form is over twice as fast, and its error is far below that of int8.
        self.gelu = "FastGelu" if int8 else "Gelu"
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []

    def encoder(self) -> onnx.ModelProto:
        state = self.norm("vectors", "embeddings")
        *earlier, last = (f"encoder.layer.{number}" for number in range(self.config["num_hidden_layers"]))
        for name in earlier:
            state = self.layer(state, name)
        state = self.first_of_layer(state, last) if self.first_only else self.layer(state, last)
        width = self.config["hidden_size"]
        graph = helper.make_graph(
            self.nodes,
            "encoder",
            [helper.make_tensor_value_info("vectors", TensorProto.FLOAT, [1, "tokens", width])],
            [helper.make_tensor_value_info(state.value, TensorProto.FLOAT, [1, "states", width])],
            self.constants,
        )
        opsets = [helper.make_opsetid("", 17), helper.make_opsetid(_FUSED, 1)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=9)

    def layer(self, state: _Normalised, name: str) -> _Normalised:
        return self.feed_forward(self.attention(state, name), state, name)

    def first_of_layer(self, state: _Normalised, name: str) -> _Normalised:
        """Run a layer for the first token, which needs only the keys and values of the others."""
        row = [np.array([number], np.int64) for number in (0, 1, 1)]  # from, to, and along which axis
        first = state._replace(
            unit=self.node("Slice", state.unit, *row), value=self.node("Slice", state.value, *row)
        )
        parts = zip((first, state, state), _attention_parts(name), strict=True)
        projected = [self.dense(*self.folded(each, part)) for each, part in parts]
        attended = self.node("MultiHeadAttention", *projected, domain=_FUSED, num_heads=self.heads)
        return self.feed_forward(attended, first, name)

    def attention(self, state: _Normalised, name: str) -> str:
        inputs = self.folded(state, *_attention_parts(name))
        return self.node("Attention", *inputs, domain=_FUSED, num_heads=self.heads)

    def feed_forward(self, attended: str, state: _Normalised, name: str) -> _Normalised:
        state = self.add_and_norm(attended, state, f"{name}.attention.output")
        wide = self.dense(*self.folded(state, f"{name}.intermediate.dense"))
        return self.add_and_norm(self.node(self.gelu, wide, domain=_FUSED), state, f"{name}.output")

    def folded(self, state: _Normalised, *layers: str) -> tuple[str, Tensor, Tensor]:
        """The input, weight and bias of dense layers, with the norm's scale and shift moved into them.

        That scale blows a few dimensions up, and int8 would spend its whole range on those.
        """
        weight, bias = self.joined(*layers)
        return state.unit, weight * state.scale[:, None], bias + state.shift @ weight

    def joined(self, *layers: str) -> tuple[Tensor, Tensor]:
        weight, bias = (
            np.concatenate([self.weights[f"{each}.{part}"] for each in layers]) for part in ("weight", "bias")
        )
        return weight.T, bias

    def dense(self, value: str, weight: Tensor, bias: Tensor) -> str:
        return self.node("Add", self.node("MatMul", value, weight), bias)

    def add_and_norm(self, value: str, skip: _Normalised, name: str) -> _Normalised:
        return self.norm(self.node("Add", self.dense(value, *self.joined(f"{name}.dense")), skip.value), name)

    def norm(self, value: str, name: str) -> _Normalised:
        """Spelled out, since on Arm the runtime's own operator takes four times as long."""
        centred = self.node("Sub", value, self.node("ReduceMean", value, axes=[2]))
        variance = self.node("ReduceMean", self.node("Mul", centred, centred), axes=[2])
        epsilon = np.array([self.config.get("layer_norm_eps", 1e-12)], np.float32)
        spread = self.node("Sqrt", self.node("Add", variance, epsilon))
        unit = self.node("Mul", centred, self.node("Reciprocal", spread))
        scale, shift = (self.weights[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias"))
        return _Normalised(unit, scale, shift, self.node("Add", self.node("Mul", unit, scale), shift))

    def node(self, operator: str, *inputs: str | NDArray[Any], domain: str = "", **attributes: Any) -> str:
        name = f"{operator}_{len(self.nodes)}"
        names = [each if isinstance(each, str) else self.constant(each) for each in inputs]
        self.nodes.append(helper.make_node(operator, names, [name], name, domain=domain, **attributes))
        return name

    def constant(self, value: NDArray[Any]) -> str:
        name = f"constant_{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.ascontiguousarray(value), name))
        return name


class HalfAttentionBuilder(GraphBuilder):
    """Attends in fp16, which is faster on Arm. Only the runtime's grouped operator has such a kernel."""

    def attention(self, state: _Normalised, name: str) -> str:
        packed = self.dense(*self.folded(state, *_attention_parts(name)))
        tokens = self.node("Cast", self.node("Shape", packed, start=1, end=2), to=TensorProto.INT32)
        attended = self.node(
            "GroupQueryAttention",
            self.node("Cast", packed, to=TensorProto.FLOAT16),
            *[""] * 4,  # no separate keys and values, and none from earlier calls
            self.node("Sub", tokens, np.array([1], np.int32)),
            tokens,
            domain=_FUSED,
            num_heads=self.heads,
            kv_num_heads=self.heads,
            causal=0,
        )
        self.nodes[-1].output.extend([f"{attended}_keys", f"{attended}_values"])
        return self.node("Cast", attended, to=TensorProto.FLOAT)


def builders(config: dict[str, Any]) -> list[type[GraphBuilder]]:
    """Return those that suit this processor and this model, the plainest first and the fastest last."""
    head = config["hidden_size"] // config["num_attention_heads"]
    is_arm = platform.machine() in ("aarch64", "arm64")
    return [GraphBuilder, HalfAttentionBuilder] if is_arm and head % 8 == 0 else [GraphBuilder]


def _attention_parts(layer: str) -> list[str]:
    return [f"{layer}.attention.self.{part}" for part in ("query", "key", "value")]
