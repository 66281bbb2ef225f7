"""The rows of the Llama example, with random bf16 weights in the shapes of published models."""

import copy
import functools
from functools import partial
from typing import Any

import torch

from measuring import find_errors
from rows import Work, load, load_example, make_row

COMMON = {
    "vocab_size": 128256,
    "num_attention_heads": 32,
    "num_key_value_heads": 8,
    "max_position_embeddings": 131072,
    "rms_norm_eps": 1e-5,
}
ROPE = {
    "rope_type": "llama3",
    "rope_theta": 500000.0,
    "low_freq_factor": 1.0,
    "high_freq_factor": 4.0,
    "original_max_position_embeddings": 8192,
}
SHAPES = {
    "cuda": {
        "hidden_size": 4096,
        "intermediate_size": 14336,
        "num_hidden_layers": 32,
        "rope_parameters": {**ROPE, "factor": 8.0},
    },
    "cpu": {
        "hidden_size": 2048,
        "intermediate_size": 8192,
        "num_hidden_layers": 16,
        "rope_parameters": {**ROPE, "factor": 32.0},
        "tie_word_embeddings": True,
    },
}
# How many tokens the cache holds while decoding is timed.
CACHED = 256


@functools.cache
def _make_models(device: str) -> tuple[Any, Any]:
    """Ours and that of transformers, which share their weights."""
    transformers, checkpoint = load("transformers"), load_example("llama", "checkpoint")
    fields = transformers.LlamaConfig(**COMMON, **SHAPES[device])
    peer = transformers.AutoModelForCausalLM.from_config(fields, dtype=torch.bfloat16)
    peer.eval().requires_grad_(False)

    def share(weight: torch.Tensor) -> Any:
        return weight if weight.is_cuda else weight.view(torch.int16).numpy().view("bfloat16")

    config, stored = checkpoint.parse_config(fields.to_dict()), peer.state_dict()
    weights = ((name, share(stored[name])) for name in config.list_shapes())
    devices = load_example("llama", "devices")
    holder = devices.Gpu() if device == "cuda" else devices.Cpu()
    return load_example("llama", "model").Llama(config, weights, holder, "bfloat16"), peer


def _make_batch(model: Any, length: int) -> Any:
    generation = load_example("llama", "generation")
    prompt = torch.randint(model.config.vocabulary, (length,)).tolist()
    return generation.Batch(model, [prompt], 2, generation.Sampling())


def _predict(peer: Any, tokens: torch.Tensor) -> torch.Tensor:
    with torch.inference_mode():
        return peer(tokens, logits_to_keep=1).logits[:, 0]


def _make_work(batch: Any, peer: Any, length: int, **fields: Any) -> Work:
    """Against the same weights in f32, our logits may be a quarter further off than the peer's."""
    tokens = torch.as_tensor(batch.tokens)[:, :length].long()
    exact = _predict(copy.deepcopy(peer).float(), tokens).double()
    tolerance = 1.25 * float(find_errors(_predict(peer, tokens), exact).max())
    fields.setdefault("peers", [partial(_predict, peer, tokens)])
    logits = torch.as_tensor(batch.logits)
    return Work([], [logits], reference=lambda: exact, tolerance=tolerance, **fields)


def _make_decode(device: str) -> Work:
    model, peer = _make_models(device)
    batch = _make_batch(model, CACHED - 1)
    batch.prefill()
    batch.decode()
    decode = model.device.record(batch.decode)

    def step() -> None:
        """With the wait for its token, as when text is streamed."""
        batch.lengths[:] = CACHED
        decode()
        int(batch.tokens[0, CACHED])

    read = sum(weight.nbytes for weight in peer.parameters())
    if not model.config.has_tied_embeddings:
        read -= peer.get_input_embeddings().weight.nbytes
    # The copy reads half as many bytes and writes half.
    source, target = (torch.ones(read // 8) for _ in range(2))
    peers = [partial(target.copy_, source)]
    return _make_work(batch, peer, CACHED, ours=step, peers=peers, counted_bytes=read)


def _make_prefill(device: str, length: int) -> Work:
    model, peer = _make_models(device)
    batch = _make_batch(model, length)

    def prefill() -> None:
        batch.lengths[:] = length
        batch.prefill()

    in_layers = sum(weight.numel() for weight in peer.model.layers.parameters())
    flops = 2 * length * in_layers
    return _make_work(batch, peer, length, ours=prefill, flops=flops, counted_bytes=2 * in_layers)


ROWS = {
    device: [
        make_row("llama", f"{name} decode", "copy", partial(_make_decode, device), floors[0]),
        make_row(
            "llama-prefill",
            f"{name} prefill {length}",
            "transformers",
            partial(_make_prefill, device, length),
            floors[1],
        ),
    ]
    for device, name, length, floors in [
        ("cuda", "Llama 3.1 8B", 2048, (0.7, 1.1)),
        ("cpu", "Llama 3.2 1B", 512, (0.65, 1.0)),
    ]
}
