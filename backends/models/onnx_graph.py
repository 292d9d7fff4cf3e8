"""Builds a BERT encoder from its weights, for ONNX Runtime. No torch needed."""

import logging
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


def save_encoder(weights: Weights, config: dict[str, Any], path: Path, *, int8: bool) -> None:
    """The graph maps summed token, position and type vectors of one text to its hidden states."""
    model = _Builder(weights, config, int8).encoder()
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


class _Builder:
    def __init__(self, weights: Weights, config: dict[str, Any], int8: bool) -> None:
        self.weights = weights
        self.config = config
        # The tanh form is over twice as fast, and its error is far below that of int8.
        self.gelu = "FastGelu" if int8 else "Gelu"
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []

    def encoder(self) -> onnx.ModelProto:
        state = self.norm("vectors", "embeddings")
        for layer in range(self.config["num_hidden_layers"]):
            state = self.layer(state, f"encoder.layer.{layer}")
        shape: list[int | str] = [1, "tokens", self.config["hidden_size"]]
        graph = helper.make_graph(
            self.nodes,
            "encoder",
            [helper.make_tensor_value_info("vectors", TensorProto.FLOAT, shape)],
            [helper.make_tensor_value_info(state.value, TensorProto.FLOAT, shape)],
            self.constants,
        )
        opsets = [helper.make_opsetid("", 17), helper.make_opsetid(_FUSED, 1)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=9)

    def layer(self, state: _Normalised, name: str) -> _Normalised:
        parts = [f"{name}.attention.self.{part}" for part in ("query", "key", "value")]
        heads = self.config["num_attention_heads"]
        attended = self.node("Attention", *self.folded(state, *parts), domain=_FUSED, num_heads=heads)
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

    def node(self, operator: str, *inputs: str | Tensor, domain: str = "", **attributes: Any) -> str:
        name = f"{operator}_{len(self.nodes)}"
        names = [each if isinstance(each, str) else self.constant(each) for each in inputs]
        self.nodes.append(helper.make_node(operator, names, [name], name, domain=domain, **attributes))
        return name

    def constant(self, value: Tensor) -> str:
        name = f"constant_{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.ascontiguousarray(value), name))
        return name
