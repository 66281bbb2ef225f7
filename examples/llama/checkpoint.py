"""Reads a Llama model that is stored in Hugging Face's layout."""

import json
import math
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import ml_dtypes  # noqa: F401  It gives NumPy the bfloat16 that safetensors asks for.
import numpy as np
from safetensors import SafetensorError, safe_open

Shapes = dict[str, tuple[int, ...]]

# What a configuration may say only in one way.
FIXED = {"model_type": "llama", "hidden_act": "silu", "quantization_config": None}


class LlamaError(Exception):
    """A checkpoint or a request that cannot be served."""


@dataclass(frozen=True)
class Config:
    vocabulary: int
    width: int
    mlp_width: int
    layers: int
    heads: int
    # How many heads the keys and values have.
    groups: int
    features: int
    context: int
    epsilon: float
    # The angle by which each pair of a head's features turns, from one position to the next.
    frequencies: tuple[float, ...]
    has_tied_embeddings: bool
    has_attention_bias: bool
    has_mlp_bias: bool

    def list_shapes(self) -> Shapes:
        queries, keys = self.heads * self.features, self.groups * self.features
        attention = {"q": (queries, self.width), "k": (keys, self.width), "v": (keys, self.width)}
        mlp = {"gate": (self.mlp_width, self.width), "up": (self.mlp_width, self.width)}
        layer: Shapes = {"input_layernorm.weight": (self.width,)}
        layer["post_attention_layernorm.weight"] = (self.width,)
        for part, matrices, has_bias in [
            ("self_attn", {**attention, "o": (self.width, queries)}, self.has_attention_bias),
            ("mlp", {**mlp, "down": (self.width, self.mlp_width)}, self.has_mlp_bias),
        ]:
            for name, shape in matrices.items():
                layer[f"{part}.{name}_proj.weight"] = shape
                if has_bias:
                    layer[f"{part}.{name}_proj.bias"] = shape[:1]

        shapes: Shapes = {"model.embed_tokens.weight": (self.vocabulary, self.width)}
        for index in range(self.layers):
            shapes |= {f"model.layers.{index}.{name}": shape for name, shape in layer.items()}
        shapes["model.norm.weight"] = (self.width,)
        if not self.has_tied_embeddings:
            shapes["lm_head.weight"] = self.vocabulary, self.width
        return shapes


def find_folder(model: str) -> Path:
    """`model` is a folder, or a name on Hugging Face's hub."""
    if Path(model).is_dir():
        return Path(model)
    import huggingface_hub

    try:
        wanted = ["*.json", "*.jinja", "model*.safetensors"]
        return Path(huggingface_hub.snapshot_download(model, allow_patterns=wanted))
    except Exception as error:  # Its errors have no narrower base in common.
        raise LlamaError(f"{model} is no folder, and the hub did not give it: {error}") from None


def read_json(file: Path) -> dict[str, Any]:
    try:
        content = json.loads(file.read_bytes())
    except (OSError, ValueError) as error:
        raise LlamaError(f"cannot read {file}: {error}") from None
    if not isinstance(content, dict):
        raise LlamaError(f"{file}: expected an object")
    return content


def _get_positive(fields: dict[str, Any], name: str, kind: type, default: Any = None) -> Any:
    value = default if fields.get(name) is None else fields[name]
    if type(value) not in (int, kind) or not 0 < value < math.inf:
        raise LlamaError(f"expected {name} to be a positive {kind.__name__}, got {value!r}")
    return value


def _find_frequencies(fields: dict[str, Any], features: int) -> tuple[float, ...]:
    given = fields.get("rope_scaling") or fields.get("rope_parameters") or {}
    if not isinstance(given, dict):
        raise LlamaError(f"expected RoPE's parameters to be an object, got {given!r}")
    rope = fields | given
    kind = given.get("rope_type", given.get("type", "default"))
    if kind not in ("default", "linear", "llama3"):
        raise LlamaError(f"RoPE of type {kind!r} is unsupported; expected linear or llama3")
    if rope.get("partial_rotary_factor") not in (None, 1):
        raise LlamaError("a partial_rotary_factor is unsupported")
    plain = _get_positive(rope, "rope_theta", float, 1e4) ** (-np.arange(0, features, 2) / features)
    if kind == "default":
        return tuple(plain)
    slowed = plain / _get_positive(rope, "factor", float)
    if kind == "linear":
        return tuple(slowed)

    # Llama 3 slows only the pairs that turn seldom in the context that it was first trained on.
    turns = plain * _get_positive(rope, "original_max_position_embeddings", int) / math.tau
    ramp = [_get_positive(rope, f"{end}_freq_factor", float) for end in ("low", "high")]
    return tuple(slowed + (plain - slowed) * np.interp(turns, ramp, [0, 1]))


def parse_config(fields: dict[str, Any]) -> Config:
    for name, only in FIXED.items():
        if fields.get(name, only) != only:
            raise LlamaError(f"{name} {fields[name]!r} is unsupported; expected {only!r}")

    def count(name: str, default: int | None = None) -> int:
        return int(_get_positive(fields, name, int, default))

    width, heads = count("hidden_size"), count("num_attention_heads")
    groups, features = count("num_key_value_heads", heads), count("head_dim", width // heads)
    if heads % groups:
        raise LlamaError(f"expected num_key_value_heads to divide {heads}, got {groups}")
    if features % 2:
        raise LlamaError(f"expected head_dim to be even, got {features}")
    return Config(
        vocabulary=count("vocab_size"),
        width=width,
        mlp_width=count("intermediate_size"),
        layers=count("num_hidden_layers"),
        heads=heads,
        groups=groups,
        features=features,
        context=count("max_position_embeddings", 2048),
        epsilon=float(_get_positive(fields, "rms_norm_eps", float, 1e-6)),
        frequencies=_find_frequencies(fields, features),
        has_tied_embeddings=bool(fields.get("tie_word_embeddings")),
        has_attention_bias=bool(fields.get("attention_bias")),
        has_mlp_bias=bool(fields.get("mlp_bias")),
    )


def read_config(folder: Path) -> Config:
    fields = read_json(file := folder / "config.json")
    try:
        return parse_config(fields)
    except LlamaError as error:
        raise LlamaError(f"{file}: {error}") from None


def _list_stored(folder: Path) -> dict[str, Any]:
    """The name of the file that holds each weight."""
    index, whole = folder / "model.safetensors.index.json", folder / "model.safetensors"
    if index.exists() and not whole.exists():
        shards = read_json(index).get("weight_map")
        return shards if isinstance(shards, dict) else {}
    try:
        with safe_open(whole, "numpy") as file:
            return dict.fromkeys(file.keys(), whole.name)
    except (SafetensorError, OSError) as error:
        raise LlamaError(f"cannot read {whole}: {error}") from None


def _read_weight(shard: Path, name: str, expected: tuple[int, ...]) -> Any:
    try:
        with safe_open(shard, "numpy") as file:
            stored = file.get_slice(name)
            dtype, shape = stored.get_dtype(), tuple(stored.get_shape())
            if dtype not in ("BF16", "F16", "F32") or shape != expected:
                raise LlamaError(
                    f"{shard}: expected {name} to be floats of 16 or 32 bits in the shape "
                    f"{expected}, got {dtype} in {shape}"
                )
            return file.get_tensor(name)
    except (SafetensorError, OSError) as error:
        raise LlamaError(f"cannot read {name} from {shard}: {error}") from None


def read_weights(folder: Path, config: Config) -> Iterator[tuple[str, Any]]:
    shapes, shards = config.list_shapes(), _list_stored(folder)
    sources = {name: name for name in shapes}
    table, head = "model.embed_tokens.weight", "lm_head.weight"
    # As in transformers, tied weights may go by either name, and two that are stored are both used.
    if config.has_tied_embeddings and head in shards:
        sources[head if table in shards else table] = head
        shapes[head] = shapes[table]
    for source in sources.values():
        if not isinstance(shards.get(source), str):
            raise LlamaError(f"{folder}: no shard holds {source}")
        if not (folder / shards[source]).is_file():
            raise LlamaError(f"{folder / shards[source]} is missing; it should hold {source}")
    for name, source in sources.items():
        yield name, _read_weight(folder / shards[source], source, shapes[name])
