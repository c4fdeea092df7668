"""SmolLM2's published weights as an 8-bit GGUF file."""

import json
from pathlib import Path
from typing import Any

import gguf
import ml_dtypes  # noqa: F401 (gives numpy the bfloat16 type that the weights are in)
import numpy as np
from huggingface_hub.utils.tqdm import tqdm
from safetensors import safe_open

Q8 = gguf.GGMLQuantizationType.Q8_0


def convert(source: Path, target: Path) -> None:
    config = json.loads((source / "config.json").read_bytes())
    writer = gguf.GGUFWriter(target, "llama", use_temp_file=False)
    _describe(writer, config)
    _add_vocabulary(writer, source)
    rotary = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    names = gguf.TensorNameMap(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    with safe_open(source / "model.safetensors", "numpy") as tensors:
        for key in tqdm(tensors.keys(), desc="Converting", unit=" tensors", mininterval=1):  # type: ignore[no-untyped-call]
            tensor = _pair_rotary_rows(tensors.get_tensor(key).astype(np.float32), rotary.get(key.split(".")[-2]))
            name = f"{names.get_name(key.removesuffix('.weight'))}.weight"
            # The norms are tiny, and llama.cpp wants them at full precision.
            if tensor.ndim == 1:
                writer.add_tensor(name, tensor)
            else:
                writer.add_tensor(name, gguf.quantize(tensor, Q8), raw_dtype=Q8)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _describe(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    settings: dict[str, Any] = {
        "max_position_embeddings": writer.add_context_length,
        "num_hidden_layers": writer.add_block_count,
        "hidden_size": writer.add_embedding_length,
        "intermediate_size": writer.add_feed_forward_length,
        "num_attention_heads": writer.add_head_count,
        "num_key_value_heads": writer.add_head_count_kv,
        "rms_norm_eps": writer.add_layer_norm_rms_eps,
        "rope_theta": writer.add_rope_freq_base,
        "bos_token_id": writer.add_bos_token_id,
        "eos_token_id": writer.add_eos_token_id,
    }
    for key, add in settings.items():
        add(config[key])
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)


def _add_vocabulary(writer: gguf.GGUFWriter, source: Path) -> None:
    tokenizer = json.loads((source / "tokenizer.json").read_bytes())
    by_id = {number: token for token, number in tokenizer["model"]["vocab"].items()}
    control = {token["id"] for token in tokenizer["added_tokens"]}
    numbers = range(len(by_id))
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list([by_id[number] for number in numbers])
    writer.add_token_types([gguf.TokenType.CONTROL if n in control else gguf.TokenType.NORMAL for n in numbers])
    writer.add_token_merges([m if isinstance(m, str) else " ".join(m) for m in tokenizer["model"]["merges"]])
    writer.add_add_bos_token(False)


def _pair_rotary_rows(tensor: Any, heads: int | None) -> Any:
    """Within a head, transformers rotates row i with row i + half, and llama.cpp rotates neighbours."""
    if heads is None:
        return tensor
    order = np.arange(len(tensor)).reshape(heads, 2, -1).transpose(0, 2, 1).ravel()
    return tensor[order]
