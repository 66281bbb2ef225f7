"""Llama in plain NumPy, and small random checkpoints."""

import json

import numpy as np
import tokenizers
from safetensors.numpy import save_file

import checkpoint

LLAMA3 = {
    "model_type": "llama",
    "vocab_size": 99,
    "hidden_size": 64,
    "intermediate_size": 112,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "max_position_embeddings": 48,
    "rms_norm_eps": 1e-5,
    "rope_theta": 500.0,
    "rope_scaling": {
        "rope_type": "llama3",
        "factor": 8.0,
        "low_freq_factor": 1.0,
        "high_freq_factor": 4.0,
        "original_max_position_embeddings": 32,
    },
}
VARIANTS = {
    "llama3": LLAMA3,
    "tied, with biases": {
        **LLAMA3,
        "head_dim": 24,
        "num_key_value_heads": None,
        "tie_word_embeddings": True,
        "attention_bias": True,
        "mlp_bias": True,
        "rope_scaling": {"type": "linear", "factor": 2.0},
    },
}


def write_checkpoint(folder, fields, shards=1):
    """Returns its weights. Token `n` is the word `wn`."""
    rng, weights = np.random.default_rng(0), {}
    for name, shape in checkpoint.parse_config(fields).list_shapes().items():
        values = rng.standard_normal(shape) * 1.5 / np.sqrt(shape[-1]) + ("norm" in name)
        weights[name] = values.astype("bfloat16")
    (folder / "config.json").write_text(json.dumps(fields))
    files = (
        [f"model-{n}.safetensors" for n in range(shards)] if shards > 1 else ["model.safetensors"]
    )
    homes = {name: files[n % shards] for n, name in enumerate(weights)}
    for file in files:
        save_file({name: weights[name] for name in weights if homes[name] == file}, folder / file)
    if shards > 1:
        index = {"metadata": {}, "weight_map": homes}
        (folder / "model.safetensors.index.json").write_text(json.dumps(index))
    words = {f"w{n}": n for n in range(fields["vocab_size"])}
    tokenizer = tokenizers.Tokenizer(tokenizers.models.WordLevel(words, unk_token="w0"))
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.WhitespaceSplit()
    tokenizer.save(str(folder / "tokenizer.json"))
    return weights


def find_frequency(fields, exponent):
    frequency, scaling = fields["rope_theta"] ** -exponent, fields.get("rope_scaling")
    if not scaling:
        return frequency
    if scaling.get("type") == "linear":
        return frequency / scaling["factor"]
    turns = scaling["original_max_position_embeddings"] * frequency / (2 * np.pi)
    low, high = scaling["low_freq_factor"], scaling["high_freq_factor"]
    kept = min(max((turns - low) / (high - low), 0), 1)
    return frequency * (kept + (1 - kept) / scaling["factor"])


def predict(fields, weights, tokens):
    """The logits after each of `tokens`, in float32."""
    count, heads = len(tokens), fields["num_attention_heads"]
    features = fields.get("head_dim") or fields["hidden_size"] // heads
    frequencies = [find_frequency(fields, i / features) for i in range(0, features, 2)]
    turns = np.exp(1j * np.outer(np.arange(count), frequencies)).astype("c8")

    def get(name):
        return weights[name].astype("f4", copy=False)

    def project(name, x):
        bias = get(f"{name}_proj.bias") if f"{name}_proj.bias" in weights else 0
        return x @ get(f"{name}_proj.weight").T + bias

    def normalize(name, x):
        squares = np.mean(x * x, -1, keepdims=True)
        return x / np.sqrt(squares + fields["rms_norm_eps"]) * get(f"{name}.weight")

    def split_heads(x):
        x = x.reshape(count, -1, features).swapaxes(0, 1)
        return np.repeat(x, heads // len(x), 0)

    def rotate(x):
        return (x[..., : features // 2] + 1j * x[..., features // 2 :]) * turns

    hidden = get("model.embed_tokens.weight")[tokens]
    for layer in (f"model.layers.{n}" for n in range(fields["num_hidden_layers"])):
        x = normalize(f"{layer}.input_layernorm", hidden)
        q, k, v = (split_heads(project(f"{layer}.self_attn.{n}", x)) for n in "qkv")
        scores = (rotate(q) @ rotate(k).conj().swapaxes(1, 2)).real / features**0.5
        scores = np.where(np.tri(count, dtype=bool), scores, -np.inf)
        shares = np.exp(scores - scores.max(-1, keepdims=True))
        mixed = (shares / shares.sum(-1, keepdims=True) @ v).swapaxes(0, 1).reshape(count, -1)
        hidden = hidden + project(f"{layer}.self_attn.o", mixed)
        x = normalize(f"{layer}.post_attention_layernorm", hidden)
        gate, up = project(f"{layer}.mlp.gate", x), project(f"{layer}.mlp.up", x)
        hidden = hidden + project(f"{layer}.mlp.down", gate / (1 + np.exp(-gate)) * up)
    head = "model.embed_tokens" if fields.get("tie_word_embeddings") else "lm_head"
    return normalize("model.norm", hidden) @ get(f"{head}.weight").T
