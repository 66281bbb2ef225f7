"""Signals, forks, pickles and source files."""

import pickle
import runpy

import numpy as np
import pytest

import tilec as ct
from launching import run_python, scale_function


@pytest.mark.parametrize("name", ["interp", "sim:sm_80"])
def test_signal_ends_a_slow_launch(tmp_path, name):
    script = """
        import signal, numpy as np, tilec as ct

        @ct.kernel
        def count(out, limit: ct.ScalarInt64):
            x = ct.uint32(1)
            for _ in range(limit):
                x = x * x + 7
            ct.store(out, (), x)

        out = np.zeros((), "u4")
        ct.launch(None, (1,), count, (out, 0))
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        signal.setitimer(signal.ITIMER_REAL, 0.2)
        try:
            ct.launch(None, (1,), count, (out, 2**60))
        except KeyboardInterrupt:
            ct.launch(None, (1,), count, (out, 1))
            print(out)
    """
    assert run_python(tmp_path, script, TILEC_TARGET=name) == "8\n"


def test_fork_while_another_thread_compiles(tmp_path):
    script = """
        import os, signal, threading, time, numpy as np, tilec as ct
        from launching import scale_function
        from tilec import _native

        scale, x, started = ct.kernel(scale_function), np.ones(8, "f4"), threading.Event()
        compile_kernel = _native.compile

        def compile_slowly(*args):
            started.set()
            time.sleep(0.3)
            return compile_kernel(*args)

        _native.compile = compile_slowly
        arguments = (None, (1,), scale, (x, x.copy(), 2.0))
        threading.Thread(target=ct.launch, args=arguments).start()
        started.wait()
        if os.fork() == 0:
            signal.alarm(60)
            ct.launch(None, (1,), scale, (x, x, 3.0))
            os._exit(int(x[0]))
        print(os.waitstatus_to_exitcode(os.wait()[1]))
    """
    assert run_python(tmp_path, script) == "3\n"


@ct.kernel
def clear(x):
    ct.store(x, (), 0)


def test_pickling(interpreted):
    assert pickle.loads(pickle.dumps(clear)) is clear
    hinted = pickle.loads(pickle.dumps(clear.replace_hints(num_worker_warps=2)))
    assert hinted.explain((np.ones((), "i4"),), "sm_80").threads == 64
    x = np.ones(8, "f4")
    ct.launch(None, (1,), pickle.loads(pickle.dumps(ct.kernel(scale_function))), (x, x, 2.0))
    assert (x == 2).all()


SOURCE = """import tilec as ct

@ct.kernel
def größe(été):
    # Schön.
    if ct.bid(0) == 0:
        ct.store(été, (), len("ÿ") + \\
            6)
        print('ü"\\\\ %d */ ; }')
"""
SPELLINGS = {
    "plain": SOURCE.encode(),
    "crlf": SOURCE.replace("\n", "\r\n").encode(),
    "cr": SOURCE.replace("\n", "\r").encode(),
    "bom": SOURCE.encode("utf-8-sig"),
    "tabs": SOURCE.replace("    ", "\t").encode(),
    "form feed": SOURCE.replace("\n\n", "\n\f\n").encode(),
    "no last newline": SOURCE.rstrip().encode(),
    "latin-1": f"# coding: latin-1\n{SOURCE}".encode("latin-1"),
    "decomposed": SOURCE.replace("é", "e\u0301").encode(),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_spellings_of_a_file(host, tmp_path, capfd, spelling):
    # The name is not valid UTF-8.
    path, out = tmp_path / 'a "b\\ é\udcff.py', np.zeros((), "i4")
    path.write_bytes(SPELLINGS[spelling])
    ct.launch(None, (1,), runpy.run_path(str(path))["größe"], (out,))
    assert out == 7
    assert capfd.readouterr().out == 'ü"\\ %d */ ; }\n'
