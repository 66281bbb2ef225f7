"""Continues a batch of prompts, a token at a time."""

from collections.abc import Callable, Collection, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from checkpoint import Config, LlamaError
from model import Llama
from sampling import append_token

# Prompts are read this many tokens at a time, which bounds the memory that they take.
CHUNK = 2048


class Sampling(NamedTuple):
    """A temperature of 0 always takes the likeliest token."""

    temperature: float = 0.0
    top_p: float = 1.0
    seed: int = 0


def check_prompts(config: Config, prompts: Sequence[Sequence[int]]) -> None:
    for number, prompt in enumerate(prompts, 1):
        if not 0 < len(prompt) < config.context:
            raise LlamaError(
                f"prompt {number} has {len(prompt)} tokens; expected 1 to {config.context - 1}, "
                f"since the model's context is {config.context}"
            )
        if min(prompt) < 0 or max(prompt) >= config.vocabulary:
            raise LlamaError(f"prompt {number} has a token outside the model's vocabulary")


class Batch:
    """All that changes from step to step is on the device, so that a step can be replayed."""

    def __init__(
        self, model: Llama, prompts: Sequence[Sequence[int]], most: int, sampling: Sampling
    ) -> None:
        """Has room for `most` more tokens after each prompt, as far as the context allows."""
        check_prompts(model.config, prompts)
        self.model, self.sampling, device = model, sampling, model.device
        self.starts = [len(prompt) for prompt in prompts]
        self.rooms = [min(most, model.config.context - start) for start in self.starts]
        positions = max(self.starts) + max(self.rooms)
        padded = [[*prompt, *[0] * (positions - len(prompt))] for prompt in prompts]
        self.tokens, self.lengths = device.put(padded, "int32"), device.put(self.starts, "int32")
        self.cache = model.make_cache(len(prompts), positions)
        self.logits = device.empty((len(prompts), model.config.vocabulary), "float32")

    def prefill(self, report: Callable[[int], object] = lambda _: None) -> None:
        """Reads the prompts and picks a first token. `report` is given each count that is read."""
        for sequence, length in enumerate(self.starts):
            one = slice(sequence, sequence + 1)
            for start in range(0, length, CHUNK):
                end = min(start + CHUNK, length)
                lengths, cache = (
                    self.model.device.put([end], "int32"),
                    self.cache[:, :, one, :, :end],
                )
                self.model.forward(self.tokens[one], lengths, end - start, cache, self.logits[one])
                report(end - start)
        self._append()

    def decode(self) -> None:
        self.model.forward(self.tokens, self.lengths, 1, self.cache, self.logits)
        self._append()

    def _append(self) -> None:
        temperature, top_p, seed = self.sampling
        args = self.logits, self.tokens, self.lengths, float(temperature), float(top_p)
        self.model.device.launch(append_token, (len(self.tokens),), *args, np.uint32(seed % 2**32))

    def generate(self, stops: Collection[int] = ()) -> Iterator[tuple[int, int]]:
        """After `prefill`, yields (sequence, token). A sequence ends before one of `stops`."""
        running, decode = set(range(len(self.starts))), self.decode
        for step in range(max(self.rooms)):
            if step == 2:
                decode = self.model.device.record(decode)
            if step:
                decode()
            for sequence in sorted(running):
                token = int(self.tokens[sequence, self.starts[sequence] + step])
                if token not in stops:
                    yield sequence, token
                if token in stops or step + 1 == self.rooms[sequence]:
                    running.remove(sequence)
            if not running:
                return
