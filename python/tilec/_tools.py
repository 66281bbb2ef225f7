"""The command-line tools, as a wheel installs them."""

import os
import signal
import sys
from collections.abc import Callable

from tilec import _native


def _run(tool: Callable[[list[bytes]], int]) -> int:
    # Python's own handling of these would not be reached until the tool had ended.
    for number in (signal.SIGINT, signal.SIGPIPE):
        signal.signal(number, signal.SIG_DFL)
    return tool([os.fsencode(word) for word in sys.argv])


def iras() -> int:
    return _run(_native.run_iras)


def lsp_server() -> int:
    return _run(_native.run_lsp_server)


def machine() -> int:
    return _run(_native.run_machine)


def opt() -> int:
    return _run(_native.run_opt)


def run() -> int:
    return _run(_native.run_run)


def translate() -> int:
    return _run(_native.run_translate)
