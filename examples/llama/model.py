"""Llama's forward pass."""

from collections.abc import Iterable

import layers
from checkpoint import Config
from devices import Array, Cpu
from tilec import ops


class Llama:
    def __init__(
        self, config: Config, weights: Iterable[tuple[str, Array]], device: Cpu, dtype: str
    ) -> None:
        """`weights` are on the device, under their names in a checkpoint."""
        self.config, self.device, self.dtype = config, device, dtype
        self.weights: dict[str, Array] = {}
        for name, weight in weights:
            self._add_weight(name, weight)
        self.weights.setdefault("lm_head.weight", self.weights["model.embed_tokens.weight"])
        self.frequencies = device.put(config.frequencies, "float32")

    def _add_weight(self, name: str, weight: Array) -> None:
        """Stacks those of the queries, keys and values, so that one product gives all three."""
        heads, groups, features = self.config.heads, self.config.groups, self.config.features
        for part, head in (".q_", 0), (".k_", heads), (".v_", heads + groups):
            if part in name:
                shape = (heads + 2 * groups) * features, *weight.shape[1:]
                if (name := name.replace(part, ".qkv_")) not in self.weights:
                    self.weights[name] = self.device.empty(shape, self.dtype)
                self.weights[name][head * features :][: len(weight)] = weight
                return
        self.weights[name] = weight

    def make_cache(self, sequences: int, positions: int) -> Array:
        c = self.config
        return self.device.empty(
            (c.layers, 2, sequences, c.groups, positions, c.features), self.dtype
        )

    def forward(self, tokens: Array, lengths: Array, count: int, cache: Array, out: Array) -> None:
        """Adds the last `count` tokens of each sequence to `cache`, and gives the next's logits.

        If `count` is more than 1, all the sequences must end where `cache` does.
        """
        sequences, width = len(tokens), self.config.width
        hidden = self.device.empty((sequences * count, width), "float32")
        table = self.weights["model.embed_tokens.weight"]
        self.device.launch(layers.embed, (count, sequences), tokens, lengths, table, hidden, width)
        change = None
        for index, (keys, values) in enumerate(cache):
            layer = f"model.layers.{index}"
            x = self._normalize(f"{layer}.input_layernorm", hidden, change)
            change = self._attend(f"{layer}.self_attn", x, lengths, keys, values)
            x = self._normalize(f"{layer}.post_attention_layernorm", hidden, change)
            change = self._feed_forward(f"{layer}.mlp", x)
        assert change is not None
        last = slice(count - 1, None, count)
        x = self._normalize("model.norm", hidden[last], change[last])
        ops.linear(x, self.weights["lm_head.weight"], out=out)

    def _project(self, name: str, x: Array, activation: str | None = None) -> Array:
        weight, bias = self.weights[f"{name}_proj.weight"], self.weights.get(f"{name}_proj.bias")
        return ops.linear(x, weight, bias, activation)

    def _normalize(self, name: str, hidden: Array, change: Array | None) -> Array:
        """First adds `change` to `hidden`."""
        out, weight = self.device.empty(hidden.shape, self.dtype), self.weights[f"{name}.weight"]
        args = hidden, change, weight, out, self.config.epsilon, self.config.width
        self.device.launch(layers.add_and_normalize, (len(hidden),), *args)
        return out

    def _attend(self, name: str, x: Array, lengths: Array, keys: Array, values: Array) -> Array:
        sequences, count = len(lengths), len(x) // len(lengths)
        heads, groups, features = self.config.heads, self.config.groups, self.config.features
        qkv = self._project(f"{name}.qkv", x).reshape(sequences, count, -1, features)
        queries = self.device.empty((sequences, heads, count, features), self.dtype)
        args = qkv, lengths, self.frequencies, queries, keys, values, (heads, groups, features // 2)
        self.device.launch(layers.rotate_and_cache, (count, sequences), *args)

        out = self.device.empty((sequences, count, heads, features), self.dtype)
        if count == 1:
            ops.decode_attention(queries[:, :, 0], keys, values, lengths, out=out[:, 0])
        else:
            ops.attention(queries, keys, values, causal=True, out=out.swapaxes(1, 2))
        return self._project(f"{name}.o", out.reshape(len(x), -1))

    def _feed_forward(self, name: str, x: Array) -> Array:
        if self.config.has_mlp_bias:
            y, up = self._project(f"{name}.gate", x, "silu"), self._project(f"{name}.up", x)
            self.device.launch(layers.multiply, (len(y),), y, up, self.config.mlp_width)
        else:
            y = ops.swiglu(x, *(self.weights[f"{name}.{n}_proj.weight"] for n in ("gate", "up")))
        return self._project(f"{name}.down", y)
