"""Runs the Llama example from within a test."""

import numpy as np

import checkpoint
from devices import Cpu
from generation import Batch, Sampling
from model import Llama


def load(folder, dtype, device=None):
    config, device = checkpoint.read_config(folder), device or Cpu()
    stored = checkpoint.read_weights(folder, config)
    return Llama(config, ((name, device.put(x, dtype)) for name, x in stored), device, dtype)


def generate(model, prompts, count, stops=()):
    """Each prompt's greedy tokens, and the logits that they were picked by."""
    batch = Batch(model, prompts, count, Sampling())
    batch.prefill()
    tokens, logits = [[] for _ in prompts], [[] for _ in prompts]
    for sequence, token in batch.generate(stops):
        tokens[sequence].append(token)
        row = batch.logits[sequence]
        logits[sequence].append(np.array(row.cpu() if hasattr(row, "cpu") else row))
    return tokens, [np.array(each) for each in logits]
