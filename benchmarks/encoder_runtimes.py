"""The encoder on runtimes other than ONNX Runtime, for `benchmarks.encoder`."""

import numpy as np

from docbeam.backends.models.onnx_graph import GraphBuilder, save_encoder


def with_openvino(checkpoint, weights, vectors, folder):
    """At the precision that it chooses for this processor."""
    import openvino

    graph = GraphBuilder(weights, checkpoint.config, int8=False, first_only=False).encoder()
    save_encoder(graph, folder / "openvino.onnx", int8=False)
    model = openvino.Core().compile_model(folder / "openvino.onnx", "CPU", {"INFERENCE_NUM_THREADS": 1})
    return lambda ids: model(vectors(ids))[0][0, 0]


def with_ctranslate2(checkpoint, weights, folder):
    import ctranslate2
    from ctranslate2.specs import common_spec, transformer_spec

    def fill(target, *names, fields=("weight", "bias")):
        for field, part in zip(fields, ("weight", "bias"), strict=True):
            setattr(target, field, np.concatenate([weights[f"{name}.{part}"] for name in names]))

    config, norm = checkpoint.config, ("gamma", "beta")
    encoder = transformer_spec.TransformerEncoderSpec(
        config["num_hidden_layers"],
        config["num_attention_heads"],
        pre_norm=False,
        activation=common_spec.Activation.GELUTanh,
        layernorm_embedding=True,
    )
    words, positions, types = (
        weights[f"embeddings.{name}_embeddings.weight"] for name in ("word", "position", "token_type")
    )
    encoder.scale_embeddings = False
    encoder.embeddings[0].weight = words
    encoder.position_encodings.encodings = positions[checkpoint.first_position :] + types[0]
    fill(encoder.layernorm_embedding, "embeddings.LayerNorm", fields=norm)
    for number, layer in enumerate(encoder.layer):
        name, attention = f"encoder.layer.{number}", layer.self_attention
        fill(attention.linear[0], *(f"{name}.attention.self.{part}" for part in ("query", "key", "value")))
        fill(attention.linear[1], f"{name}.attention.output.dense")
        fill(attention.layer_norm, f"{name}.attention.output.LayerNorm", fields=norm)
        fill(layer.ffn.linear_0, f"{name}.intermediate.dense")
        fill(layer.ffn.linear_1, f"{name}.output.dense")
        fill(layer.ffn.layer_norm, f"{name}.output.LayerNorm", fields=norm)
    spec = transformer_spec.TransformerEncoderModelSpec(encoder)
    spec.register_vocabulary(["<unk>", *map(str, range(1, len(words)))])
    spec.validate()
    spec.optimize("int8")
    (folder / "ctranslate2").mkdir()
    spec.save(str(folder / "ctranslate2"))
    model = ctranslate2.Encoder(str(folder / "ctranslate2"), intra_threads=1)
    return lambda ids: np.array(model.forward_batch([ids]).last_hidden_state)[0, 0]
