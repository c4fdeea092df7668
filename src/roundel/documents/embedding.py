"""Sentences as vectors, from a small ONNX model."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from roundel.base import home
from roundel.base.text import clip
from roundel.base.threads import usable_cores
from roundel.documents.finder import DIMENSIONS
from roundel.documents.pages import NoEmbedder

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
FILES = ("onnx/model_quantized.onnx", "tokenizer.json")
MAX_TOKENS = 224
Vectors = NDArray[np.float32]


@cache
def _model() -> tuple[Any, Any]:
    try:
        import onnxruntime
    except ModuleNotFoundError:
        raise NoEmbedder("The embedding model needs onnxruntime, which Roundel installs up to Python 3.14.") from None
    from tokenizers import Tokenizer

    folder = home.cache() / "models" / REPOSITORY.replace("/", "--")
    for name in FILES:
        if not (folder / name).exists():
            from huggingface_hub import hf_hub_download

            try:
                hf_hub_download(REPOSITORY, name, local_dir=folder)
            except Exception as error:  # the hub's client, its HTTP library and the disk each have errors of their own
                raise NoEmbedder(f"Cannot get {REPOSITORY}: {clip(' '.join(str(error).split()), 200)}") from error
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = usable_cores()
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return Tokenizer.from_file(str(folder / FILES[1])).compile(), onnxruntime.InferenceSession(
        folder / FILES[0], options
    )


def embed(texts: Sequence[str]) -> Vectors:
    """One unit vector for each text. They go through one at a time: padding a batch costs more than it saves."""
    tokenizer, session = _model()
    vectors = np.zeros((len(texts), DIMENSIONS), np.float32)
    for row, text in enumerate(texts):
        tokens = list(tokenizer.encode(text, padding=None, truncation=None).ids)
        ids = np.array([tokens[: MAX_TOKENS - 1] + tokens[-1:] if len(tokens) > MAX_TOKENS else tokens], np.int64)
        states = session.run(
            None, {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        )
        vectors[row] = states[0][0].mean(axis=0)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    return vectors
