"""tile-lsp-server, as an editor talks to it."""

import json
import subprocess

from harness import EXAMPLES
from harness.targets import TIMEOUT_SECONDS

URI = "file:///kernel.mlir"
TEXT = (EXAMPLES / "vector_add.mlir").read_text()


def converse(tools, text, *messages):
    """Opens a document, sends `messages`, and returns the diagnostics and the answers."""
    opened = {"uri": URI, "languageId": "mlir", "version": 1, "text": text}
    messages = [
        ("initialize", {"capabilities": {}}),
        ("textDocument/didOpen", {"textDocument": opened}),
        *messages,
        ("shutdown", None),
        ("exit", None),
    ]
    sent = b""
    for number, (method, params) in enumerate(messages):
        message = {"jsonrpc": "2.0", "method": method, "params": params}
        if "/did" not in method and method != "exit":
            message["id"] = number
        body = json.dumps(message).encode()
        sent += b"Content-Length: %d\r\n\r\n%s" % (len(body), body)
    server = tools.binaries / "tile-lsp-server"
    rest = subprocess.check_output([server], input=sent, timeout=TIMEOUT_SECONDS)

    diagnostics, answers = [], []
    while rest:
        header, rest = rest.split(b"\r\n\r\n", 1)
        length = int(header.removeprefix(b"Content-Length: "))
        reply, rest = json.loads(rest[:length]), rest[length:]
        if "id" in reply:
            answers.append(reply["result"])
        else:
            diagnostics.append(reply["params"]["diagnostics"])
    return diagnostics, answers[1:-1]


def position_of(word):
    lines = TEXT[: TEXT.index(word)].split("\n")
    return {"line": len(lines) - 1, "character": len(lines[-1])}


def ask(tools, method, word):
    params = {"textDocument": {"uri": URI}, "position": position_of(word)}
    diagnostics, [answer] = converse(tools, TEXT, (f"textDocument/{method}", params))
    assert diagnostics == [[]]
    return answer


def test_fault_is_shown_until_it_is_mended(tools):
    change = {"textDocument": {"uri": URI, "version": 2}, "contentChanges": [{"text": TEXT}]}
    broken = TEXT.replace("block_id 0", "block_id 3")
    ([fault], after), _ = converse(tools, broken, ("textDocument/didChange", change))
    assert fault["range"]["start"] == position_of("tile.block_id")
    assert "axis" in fault["message"]
    assert after == []


def test_definition(tools):
    [place] = ask(tools, "definition", "sums, %out")
    assert place["range"]["start"] == position_of("%sums =")


def test_hover(tools):
    assert "tensor<1024xf32>" in ask(tools, "hover", "xs, %ys")["contents"]["value"]


def test_completion(tools):
    params = {"textDocument": {"uri": URI}, "position": position_of("block_id")}
    unfinished = TEXT.replace("block_id 0", "")
    _, [answer] = converse(tools, unfinished, ("textDocument/completion", params))
    labels = {item["label"] for item in answer["items"]}
    assert {"block_id", "dot", "load"} <= labels
