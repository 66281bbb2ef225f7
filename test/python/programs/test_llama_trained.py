"""The Llama example, on real weights from Hugging Face's hub."""

import numpy as np
import pytest

import checkpoint
from text import Text

from .llama_reference import predict
from .llama_running import generate, load

QUESTIONS = [
    "Why is the sky blue?",
    "Write a Python function that sorts a list, and explain it.",
    "Tell me a long story about a lighthouse.",
    "Describe crème brûlée, 寿司 and 🍕 in detail.",
    "List ten European capitals, with a fact about each.",
]
CHATS = [[{"role": "user", "content": question}] for question in QUESTIONS]


@pytest.fixture(scope="module")
def folder():
    try:
        return checkpoint.find_folder("HuggingFaceTB/SmolLM2-135M-Instruct")
    except checkpoint.LlamaError:
        pytest.skip("needs a model from Hugging Face's hub")


@pytest.mark.parametrize(("dtype", "bound"), [("float32", 1e-3), ("bfloat16", 0.75)])
def test_logits(folder, dtype, bound):
    fields = checkpoint.read_json(folder / "config.json")
    stored = checkpoint.read_weights(folder, checkpoint.read_config(folder))
    weights = {name: weight.astype("f4") for name, weight in stored}
    prompts = list(map(Text(folder).encode_chat, CHATS))
    for prompt, tokens, logits in zip(
        prompts, *generate(load(folder, dtype), prompts, 64), strict=True
    ):
        expected = predict(fields, weights, prompt + tokens[:-1])[len(prompt) - 1 :]
        np.testing.assert_allclose(logits, expected, 0, bound)
        assert dtype != "float32" or tokens == list(expected.argmax(1))


def test_greedy_tokens_are_those_of_transformers(folder):
    torch = pytest.importorskip("torch", reason="needs PyTorch")
    transformers = pytest.importorskip("transformers", reason="needs transformers")
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    peer = transformers.AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)
    peer.generation_config.eos_token_id = None
    model, text = load(folder, "float32"), Text(folder)
    for chat in CHATS:
        prompt = text.encode_chat(chat)
        assert (
            prompt == tokenizer.apply_chat_template(chat, add_generation_prompt=True)["input_ids"]
        )
        given = torch.tensor([prompt])
        expected = peer.generate(
            given, attention_mask=torch.ones_like(given), max_new_tokens=64, do_sample=False
        )
        [tokens], _ = generate(model, [prompt], 64)
        assert len(tokens) == 64 and prompt + tokens == expected[0].tolist()


def test_streamed_text_waits_for_whole_characters(folder):
    text = Text(folder)
    pieces = list(map(text.start_decoding(text.encode("Say:")), text.encode(QUESTIONS[3])))
    assert "".join(pieces) == QUESTIONS[3] and "" in pieces
