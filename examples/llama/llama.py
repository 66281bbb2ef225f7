"""Runs a language model of Llama's architecture, with all of its arithmetic in tile kernels."""

import argparse
import os
import sys
import time

try:
    from tqdm import tqdm

    from checkpoint import LlamaError, find_folder, read_config, read_weights
    from devices import Cpu, Gpu, has_gpu
    from generation import Batch, Sampling, check_prompts
    from model import Llama
    from text import Text
except ModuleNotFoundError as missing:
    sys.exit(f"error: {missing}: pip install -r {sys.path[0]}/requirements.txt, and tilec")


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("prompts", nargs="*", default=["Why is the sky blue?"], help="several make a batch")
    add("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct", help="a folder, or a hub's name")
    add("--device", choices=["cpu", "cuda"], help="default: cuda, if PyTorch finds it")
    add("--dtype", choices=["bfloat16", "float16", "float32"], default="bfloat16")
    add("--tokens", type=int, default=256, help="the most to add to a prompt (default: 256)")
    add("--temperature", type=float, default=0, help="default: 0, for the likeliest token")
    add("--top-p", type=float, default=1, help="draw from the likeliest that have this share")
    add("--seed", type=int, default=0)
    form = parser.add_mutually_exclusive_group()
    form.add_argument("--system", help="a system message, to go before each prompt")
    form.add_argument("--raw", action="store_true", help="continue the text, with no chat template")
    options = parser.parse_args()
    texts = [*options.prompts, options.system or ""]
    if any("\ud800" <= character <= "\udfff" for text in texts for character in text):
        parser.error("expected the prompts to be in UTF-8")
    if options.tokens < 1:
        parser.error("expected --tokens to be at least 1")
    if not (options.temperature == 0 or 1e-6 <= options.temperature <= 1e6):
        parser.error("expected --temperature to be 0, or from 1e-6 to 1e6")
    if not 1e-6 <= options.top_p <= 1:
        parser.error("expected --top-p to be from 1e-6 to 1")
    if options.top_p < 1 and not options.temperature:
        parser.error("--top-p needs a --temperature")
    if options.device == "cuda" and not has_gpu():
        parser.error("--device cuda needs PyTorch and an NVIDIA GPU")
    return options


def encode(text: Text, prompt: str, options: argparse.Namespace) -> list[int]:
    if options.system is None and (options.raw or not text.template):
        return text.encode(prompt)
    system = [] if options.system is None else [{"role": "system", "content": options.system}]
    return text.encode_chat([*system, {"role": "user", "content": prompt}])


def print_answers(batch: Batch, text: Text, prompts: list[list[int]]) -> None:
    """The first answer appears as it is made, and the others after it."""
    decoders = [text.start_decoding(prompt) for prompt in prompts]
    answers: list[list[str]] = [[] for _ in prompts]
    start = time.perf_counter()
    for sequence, token in batch.generate(text.stops):
        answers[sequence].append(decoders[sequence](token))
        if sequence == 0:
            print(answers[0][-1], end="", flush=True)
    print("", *map("".join, answers[1:]), sep="\n\n---\n\n", flush=True)
    count, seconds = sum(map(len, answers)), time.perf_counter() - start
    print(f"{count} tokens, {count / seconds:.1f} a second with compiling", file=sys.stderr)
    for number, answer in enumerate(answers, 1):
        if len(prompts[number - 1]) + len(answer) == batch.model.config.context:
            print(f"answer {number} stopped at the end of the model's context", file=sys.stderr)


def main() -> None:
    options = parse_options()
    folder = find_folder(options.model)
    config, text = read_config(folder), Text(folder)
    prompts = [encode(text, prompt, options) for prompt in options.prompts]
    check_prompts(config, prompts)

    device = Gpu() if options.device != "cpu" and has_gpu() else Cpu()
    with tqdm(read_weights(folder, config), "loading", len(config.list_shapes())) as stored:
        weights = ((name, device.put(weight, options.dtype)) for name, weight in stored)
        model = Llama(config, weights, device, options.dtype)
    sampling = Sampling(options.temperature, options.top_p, options.seed)
    batch = Batch(model, prompts, options.tokens, sampling)
    with tqdm(desc="reading", total=sum(map(len, prompts)), unit="token") as progress:
        batch.prefill(progress.update)
    print_answers(batch, text, prompts)


if __name__ == "__main__":
    try:
        main()
    except LlamaError as error:
        sys.exit(f"error: {error}")
    except BrokenPipeError:
        os._exit(1)  # A normal exit would flush to the pipe again.
    except MemoryError as error:
        sys.exit(f"error: out of memory; try fewer --tokens or prompts. {error}")
