"""Builds a BERT encoder from its weights, out of ONNX Runtime's fused operators. No torch needed."""

import logging
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from onnxruntime.quantization import QuantType, quantize_dynamic

from docbeam.backends.models.checkpoint import Weights

_FUSED = "com.microsoft"


def save_encoder(weights: Weights, config: dict[str, Any], path: Path, *, int8: bool) -> None:
    """The graph maps summed token, position and type vectors of one text to its hidden states."""
    model = _Builder(weights, config).encoder()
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


class _Builder:
    def __init__(self, weights: Weights, config: dict[str, Any]) -> None:
        self.weights = weights
        self.config = config
        self.epsilon = float(config.get("layer_norm_eps", 1e-12))
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []

    def encoder(self) -> onnx.ModelProto:
        state = self.node(
            "LayerNormalization", "", ["vectors", *self.norm("embeddings")], epsilon=self.epsilon
        )
        for layer in range(self.config["num_hidden_layers"]):
            state = self.layer(state, f"encoder.layer.{layer}")
        shape: list[int | str] = [1, "tokens", self.config["hidden_size"]]
        graph = helper.make_graph(
            self.nodes,
            "encoder",
            [helper.make_tensor_value_info("vectors", TensorProto.FLOAT, shape)],
            [helper.make_tensor_value_info(state, TensorProto.FLOAT, shape)],
            self.constants,
        )
        opsets = [helper.make_opsetid("", 17), helper.make_opsetid(_FUSED, 1)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=9)

    def layer(self, state: str, name: str) -> str:
        parts = [f"{name}.attention.self.{part}" for part in ("query", "key", "value")]
        weight = self.constant(np.concatenate([self.weights[f"{part}.weight"] for part in parts]).T)
        bias = self.constant(np.concatenate([self.weights[f"{part}.bias"] for part in parts]))
        heads = self.config["num_attention_heads"]
        attended = self.node("Attention", _FUSED, [state, weight, bias], num_heads=heads)
        state = self.add_and_norm(attended, state, f"{name}.attention.output")
        wide = self.node("BiasGelu", _FUSED, self.dense(state, f"{name}.intermediate"))
        return self.add_and_norm(wide, state, f"{name}.output")

    def add_and_norm(self, value: str, skip: str, name: str) -> str:
        product, bias = self.dense(value, name)
        inputs = [product, skip, *self.norm(name), bias]
        return self.node("SkipLayerNormalization", _FUSED, inputs, epsilon=self.epsilon)

    def dense(self, value: str, name: str) -> list[str]:
        """The product and the bias, apart: the next operator adds them."""
        weight = self.constant(self.weights[f"{name}.dense.weight"].T)
        return [self.node("MatMul", "", [value, weight]), self.constant(self.weights[f"{name}.dense.bias"])]

    def norm(self, name: str) -> list[str]:
        return [self.constant(self.weights[f"{name}.LayerNorm.{part}"]) for part in ("weight", "bias")]

    def node(self, operator: str, domain: str, inputs: list[str], **attributes: Any) -> str:
        name = f"{operator}_{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [name], name, domain=domain, **attributes))
        return name

    def constant(self, value: NDArray[np.float32]) -> str:
        name = f"constant_{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.ascontiguousarray(value), name))
        return name
