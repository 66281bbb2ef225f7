"""From text to tokens and back, as a checkpoint's own files say."""

import functools
import json
import re
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NoReturn

import jinja2
import jinja2.sandbox
import tokenizers

from checkpoint import LlamaError, read_json

Message = dict[str, str]

# From version 1, a tokenizer is compiled before it is used.
IS_COMPILED = hasattr(tokenizers.Tokenizer, "compile")


def _refuse(message: str) -> NoReturn:
    raise jinja2.TemplateError(message)


def _read_tokenizer(file: Path) -> Any:
    """One that neither cuts nor pads a text."""
    fields = read_json(file) | {"truncation": None, "padding": None}
    try:
        tokenizer = tokenizers.Tokenizer.from_str(json.dumps(fields))
        return tokenizer.compile() if IS_COMPILED else tokenizer
    except Exception as error:  # It raises nothing narrower.
        raise LlamaError(f"cannot read {file}: {error}") from None


class Text:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.tokenizer = _read_tokenizer(folder / "tokenizer.json")
        self.settings = self._read("special_tokens_map.json") | self._read("tokenizer_config.json")
        ends = (self._read("config.json") | self._read("generation_config.json")).get(
            "eos_token_id"
        )
        self.stops: list[Any] = ends if isinstance(ends, list) else [ends]
        self.template = self._find_template()

    def _read(self, name: str) -> dict[str, Any]:
        """The fields that a file sets, if there is such a file."""
        fields = read_json(self.folder / name) if (self.folder / name).exists() else {}
        return {key: value for key, value in fields.items() if value is not None}

    def _find_template(self) -> str | None:
        if (file := self.folder / "chat_template.jinja").exists():
            return file.read_text(encoding="utf-8")
        template = self.settings.get("chat_template")
        if isinstance(template, list):
            template = {each["name"]: each["template"] for each in template}.get("default")
        return template

    def encode(self, text: str) -> list[int]:
        return list(self.tokenizer.encode(text).ids)

    def encode_chat(self, messages: Sequence[Message]) -> list[int]:
        """The conversation, up to where the model's answer starts."""
        if not self.template:
            raise LlamaError(f"{self.folder} has no chat template")
        jinja = jinja2.sandbox.ImmutableSandboxedEnvironment(
            trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.loopcontrols"]
        )
        jinja.globals.update(raise_exception=_refuse, strftime_now=time.strftime)
        jinja.filters["tojson"] = functools.partial(json.dumps, ensure_ascii=False)
        special = {
            name: token["content"] if isinstance(token, dict) else token
            for name, token in self.settings.items()
            if name.endswith("_token")
        }
        try:
            # These tags only mark, for training, what the model is to say.
            source = re.sub(r"({%-?\s*)generation\b", r"\1if true", self.template)
            template = jinja.from_string(re.sub(r"({%-?\s*end)generation\b", r"\1if", source))
            text = template.render(
                messages=messages, add_generation_prompt=True, tools=None, **special
            )
        except Exception as error:  # A template is a program, and may raise anything.
            raise LlamaError(f"the chat template of {self.folder} failed: {error}") from None
        # The template has put in the special tokens.
        return list(self.tokenizer.encode(text, add_special_tokens=False).ids)

    def start_decoding(self, prompt: Sequence[int]) -> Callable[[int], str]:
        """Gives the text that each token after `prompt` completes."""
        if IS_COMPILED:
            stream = tokenizers.decoders.DecodeStream(self.tokenizer, list(prompt), True)
            return lambda token: stream.step(token) or ""
        stream = tokenizers.decoders.DecodeStream(list(prompt), skip_special_tokens=True)
        return lambda token: stream.step(self.tokenizer, token) or ""
