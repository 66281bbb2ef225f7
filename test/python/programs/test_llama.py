"""The Llama example, on small random checkpoints."""

import json

import numpy as np
import pytest
from safetensors.numpy import save_file

import generation
import sampling
import tilec as ct
from checkpoint import LlamaError
from devices import Cpu, Gpu, has_gpu
from text import Text

from .llama_reference import LLAMA3, VARIANTS, predict, write_checkpoint
from .llama_running import generate, load

PROMPTS = [[5, 98, 0, 17, 17, 3, 64, 21, 8, 40, 2], [7]]


def check(fields, weights, model, prompts, count, bound):
    for prompt, tokens, logits in zip(prompts, *generate(model, prompts, count), strict=True):
        assert len(tokens) == count and tokens == list(logits.argmax(1))
        expected = predict(fields, weights, prompt + tokens[:-1])[len(prompt) - 1 :]
        np.testing.assert_allclose(logits, expected, 0, bound)


@pytest.mark.usefixtures("everywhere")
@pytest.mark.parametrize(
    ("variant", "dtype", "bound"),
    [("llama3", "bfloat16", 0.15), ("tied, with biases", "float32", 1e-4)],
)
def test_logits(tmp_path, variant, dtype, bound):
    weights = write_checkpoint(tmp_path, VARIANTS[variant], shards=3)
    check(VARIANTS[variant], weights, load(tmp_path, dtype), PROMPTS, 3, bound)


@pytest.mark.skipif(not has_gpu(), reason="needs PyTorch and an NVIDIA GPU")
def test_steps_are_replayed_from_a_cuda_graph(tmp_path):
    weights = write_checkpoint(tmp_path, LLAMA3)
    check(LLAMA3, weights, load(tmp_path, "float32", Gpu()), PROMPTS, 20, 1e-4)


def test_the_model_runs_on_pytorchs_arrays(tmp_path):
    torch = pytest.importorskip("torch", reason="needs PyTorch")

    class Tensors(Cpu):
        def empty(self, shape, dtype):
            return torch.from_numpy(super().empty(shape, dtype))

        def put(self, values, dtype):
            return torch.from_numpy(super().put(values, dtype).copy())

    weights = write_checkpoint(tmp_path, LLAMA3)
    check(LLAMA3, weights, load(tmp_path, "float32", Tensors()), PROMPTS, 4, 1e-4)


@pytest.mark.parametrize("has_table", [True, False])
def test_a_stored_head_is_used_though_the_embeddings_are_tied(tmp_path, has_table):
    weights = write_checkpoint(tmp_path, LLAMA3)
    (tmp_path / "config.json").write_text(json.dumps(LLAMA3 | {"tie_word_embeddings": True}))
    if not has_table:
        del weights["model.embed_tokens.weight"]
        save_file(weights, tmp_path / "model.safetensors")
        weights["model.embed_tokens.weight"] = weights["lm_head.weight"]
    check(LLAMA3, weights, load(tmp_path, "float32"), PROMPTS, 3, 1e-4)


def test_a_prompt_is_read_in_chunks(tmp_path, monkeypatch):
    monkeypatch.setattr(generation, "CHUNK", 5)
    weights = write_checkpoint(tmp_path, LLAMA3)
    check(LLAMA3, weights, load(tmp_path, "float32"), PROMPTS, 30, 1e-4)


@pytest.mark.parametrize("variant", VARIANTS)
def test_the_reference_is_that_of_transformers(tmp_path, variant):
    torch = pytest.importorskip("torch", reason="needs PyTorch")
    transformers = pytest.importorskip("transformers", reason="needs transformers")
    weights, tokens = write_checkpoint(tmp_path, VARIANTS[variant], shards=2), PROMPTS[0] * 4
    peer = transformers.AutoModelForCausalLM.from_pretrained(tmp_path, dtype=torch.float32)
    expected = peer(torch.tensor([tokens])).logits[0].detach()
    np.testing.assert_allclose(predict(VARIANTS[variant], weights, tokens), expected, 0, 1e-4)
    peer.save_pretrained(tmp_path / "saved")
    check(VARIANTS[variant], weights, load(tmp_path / "saved", "float32"), PROMPTS, 9, 1e-4)


def test_each_sequence_ends_at_a_stop_or_at_the_context(tmp_path):
    write_checkpoint(tmp_path, LLAMA3)
    model, prompts = load(tmp_path, "float32"), [PROMPTS[0] * 4, [7]]
    (long, short), _ = generate(model, prompts, 10**9)
    assert (len(long), len(short)) == (4, 47)
    stop = next(token for token in short[6:] if token not in long)
    assert generate(model, prompts, 99, [stop])[0] == [long, short[: short.index(stop)]]


def draw(logits, count, temperature, top_p, seed=0):
    tokens, lengths = np.full((count, 2), -1, "i4"), np.ones(count, "i4")
    rows = np.broadcast_to(np.float32(logits), (count, len(logits)))
    args = rows, tokens, lengths, temperature, top_p, np.uint32(seed)
    ct.launch(None, (count,), sampling.append_token, args)
    assert (lengths == 2).all() and (tokens[:, 0] == -1).all()
    return tokens[:, 1]


@pytest.mark.parametrize(("top_p", "kept"), [(1.0, 5), (0.8, 3), (0.45, 2), (1e-6, 1)])
def test_tokens_are_drawn_as_often_as_they_should_be(top_p, kept):
    shares, places = np.array([0.4, 0.3, 0.15, 0.1, 0.05]), [4100, 3, 4999, 0, 77]
    logits = np.full(5000, -40.0)
    logits[places] = 0.7 * np.log(shares) + 11
    counts = np.bincount(draw(logits, 8000, 0.7, top_p), minlength=5000)[places]
    assert counts[:kept].sum() == 8000
    np.testing.assert_allclose(counts[:kept] / 8000, shares[:kept] / sum(shares[:kept]), atol=0.02)


@pytest.mark.usefixtures("everywhere")
def test_drawing_is_the_same_everywhere(monkeypatch):
    logits = np.random.default_rng(0).standard_normal(4500)
    logits[[4400, 70, 4166]] = 5
    assert list(draw(logits, 1, 0.0, 1.0)) == [70]
    assert list(draw(logits * np.nan, 1, 1.0, 0.5)) == [0]
    got = draw(logits, 3, 1.0, 0.3)
    monkeypatch.setenv("TILEC_TARGET", "cpu")
    assert list(got) == list(draw(logits, 3, 1.0, 0.3)) != list(draw(logits, 3, 1.0, 0.3, seed=1))


def test_the_chat_template_is_applied(tmp_path):
    write_checkpoint(tmp_path, LLAMA3)
    template = """{{ bos_token }} {% for m in messages %}
        {% if m.role == 'system' %}{{ raise_exception('no system') }}{% endif %}
        w2 {{ m.content }} {% endfor %}{% if add_generation_prompt %} w3{% endif %}"""
    settings = {"bos_token": {"content": "w1"}, "chat_template": template}
    (tmp_path / "tokenizer_config.json").write_text(json.dumps(settings))
    assert Text(tmp_path).encode_chat([{"role": "user", "content": "w8 w9"}]) == [1, 2, 8, 9, 3]
    with pytest.raises(LlamaError, match="no system"):
        Text(tmp_path).encode_chat([{"role": "system", "content": "w8"}])


def test_a_template_may_use_what_transformers_adds(tmp_path):
    write_checkpoint(tmp_path, LLAMA3)
    file, messages = tmp_path / "chat_template.jinja", [{"role": "user", "content": 7}]
    file.write_text(
        "{%- generation %}w{{ messages[0].content | tojson(ensure_ascii=True) }}{% endgeneration %}"
    )
    assert Text(tmp_path).encode_chat(messages) == [7]
    file.write_text("{{ 1 / 0 }}")
    with pytest.raises(LlamaError, match="division by zero"):
        Text(tmp_path).encode_chat(messages)


def test_a_prompt_must_be_text(command):
    assert "in UTF-8" in command("llama/llama.py", "\udcff", status=2)


def test_the_command_answers_a_batch(tmp_path, command):
    write_checkpoint(tmp_path, LLAMA3)
    texts = [" ".join(f"w{token}" for token in prompt) for prompt in PROMPTS]
    printed = command("llama/llama.py", *texts, "--model=.", "--dtype=float32", "--tokens=6")
    expected, _ = generate(load(tmp_path, "float32"), PROMPTS, 6)
    assert [part.split() for part in printed.split("---")] == [
        [f"w{token}" for token in answer] for answer in expected
    ]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"model_type": "gpt2"}, "config.json: model_type 'gpt2' is unsupported"),
        ({"hidden_act": "gelu"}, "hidden_act 'gelu' is unsupported"),
        ({"quantization_config": {"bits": 4}}, "quantization_config .* is unsupported"),
        ({"rope_scaling": {"rope_type": "yarn"}}, "RoPE of type 'yarn' is unsupported"),
        ({"rope_scaling": {"rope_type": "llama3"}}, "factor to be a positive float, got None"),
        ({"num_key_value_heads": 3}, "to divide 4, got 3"),
        ({"hidden_size": "64"}, "hidden_size to be a positive int, got '64'"),
        ({"intermediate_size": 100}, r"gate_proj.weight .* \(100, 64\), got BF16 in \(112, 64\)"),
        ({"num_hidden_layers": 3}, "no shard holds model.layers.2"),
    ],
)
def test_a_bad_configuration_is_named(tmp_path, changes, message):
    write_checkpoint(tmp_path, LLAMA3, shards=2)
    (tmp_path / "config.json").write_text(json.dumps(LLAMA3 | changes))
    with pytest.raises(LlamaError, match=message):
        load(tmp_path, "float32")


@pytest.mark.parametrize(
    ("file", "kept", "message"),
    [
        ("model-1.safetensors", None, "model-1.safetensors is missing; it should hold model."),
        ("model-1.safetensors", 9000, "from model-1.safetensors"),
        ("config.json", 20, "cannot read config.json"),
        ("tokenizer.json", None, "cannot read tokenizer.json"),
    ],
)
def test_a_missing_or_cut_file_is_named(tmp_path, command, file, kept, message):
    write_checkpoint(tmp_path, LLAMA3, shards=2)
    content = (tmp_path / file).read_bytes()
    (tmp_path / file).unlink()
    if kept:
        (tmp_path / file).write_bytes(content[:kept])
    assert message in command("llama/llama.py", "w1", "--model=.", status=1)


def test_a_prompt_past_the_context_is_refused(tmp_path, command):
    write_checkpoint(tmp_path, LLAMA3)
    error = command("llama/llama.py", "w1", "w1 " * 48, "--model=.", status=1)
    assert "prompt 2 has 48 tokens; expected 1 to 47" in error
