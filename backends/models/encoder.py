"""Runs a prepared BERT or XLM-R encoder on ONNX Runtime."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from safetensors.numpy import load_file
from tokenizers import Tokenizer

from docbeam.schemas.errors import DocbeamError


def open_session(graph: Path) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    # x86 processors without VNNI overflow on signed weights; this makes them use unsigned ones.
    options.add_session_config_entry("session.x64quantprecision", "1")
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])


class Encoder:
    """One text a call, on the calling thread.

    That is as fast as batches, and with int8 it keeps a result independent of its neighbours.
    The runtime releases the GIL, so callers get their parallelism from threads.
    """

    def __init__(self, folder: Path) -> None:
        try:
            self._load(folder)
        except Exception as error:  # these libraries share no narrower type
            raise DocbeamError(
                f"The prepared model in {folder} cannot be loaded ({type(error).__name__}). "
                "Delete that folder, and it is prepared again."
            ) from error

    def _load(self, folder: Path) -> None:
        self.tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json")).compile()
        self.tables = load_file(folder / "tables.safetensors")
        # Most of a multilingual model is this table, and one corpus touches little of it.
        self._words = np.asarray(np.load(folder / "words.npy", mmap_mode="r"))
        self._session = open_session(folder / "encoder.onnx")

    def hidden_states(self, ids: Sequence[int], type_ids: Sequence[int] | None = None) -> NDArray[np.float32]:
        """Return a state for each token, or only for the first if the model pools no other."""
        types = self.tables["types"]
        vectors = self._words[list(ids)] + self.tables["positions"][: len(ids)]
        vectors += types[list(type_ids)] if type_ids and len(types) > 1 else types[0]
        states: NDArray[np.float32] = self._session.run(None, {"vectors": vectors[None]})[0][0]
        return states
