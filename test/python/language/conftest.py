"""Runs Python kernels on each target."""

import itertools
import linecache

import numpy as np
import pytest

import tilec as ct

_sources = itertools.count()


def _wrap(function, inputs, outputs, warps):
    """A kernel that gives whole arrays to `function`, and stores what it returns."""
    names = [f"in{n}" for n in range(len(inputs))] + [f"out{n}" for n in range(len(outputs))]
    loads = "".join(f"ct.load(in{n}, {(0,) * x.ndim}, {x.shape}), " for n, x in enumerate(inputs))
    lines = [f"def kernel({', '.join(names)}):", f"    results = function({loads})"]
    lines.append(f"    ct.static_assert(len(results) == {len(outputs)})")
    for n, x in enumerate(outputs):
        found = f"(results[{n}].dtype, results[{n}].shape)"
        lines.append(f"    ct.static_assert({found} == (out{n}.dtype, {x.shape}), {found})")
        lines.append(f"    ct.store(out{n}, {(0,) * x.ndim}, results[{n}])")
    text, file = "\n".join(lines) + "\n", f"<kernel {next(_sources)}>"
    linecache.cache[file] = (len(text), None, text.splitlines(keepends=True), file)
    scope = {"ct": ct, "function": function, "__name__": __name__}
    exec(compile(text, file, "exec"), scope)
    return ct.kernel(scope["kernel"], num_worker_warps=warps)


class Runner:
    def __init__(self, name):
        self.name = name

    def __call__(self, kernel, *arguments, grid=(1,)):
        __tracebackhide__ = True
        ct.launch(None, grid, kernel, arguments)

    def check(self, function, inputs, expected, ulps=0, warps=None):
        """Compares each tile that `function` returns with its dtype, shape and values in NumPy."""
        __tracebackhide__ = True
        inputs, expected = [np.asarray(x) for x in inputs], [np.asarray(x) for x in expected]
        outputs = [np.zeros(x.shape, x.dtype) for x in expected]
        self(_wrap(function, inputs, outputs, warps), *inputs, *outputs)
        for number, (got, wanted) in enumerate(zip(outputs, expected, strict=True)):
            if got.dtype.kind in "biu":
                np.testing.assert_array_equal(got, wanted, err_msg=f"result {number}")
                continue
            import ml_dtypes

            info = ml_dtypes.finfo(got.dtype)
            with np.errstate(all="ignore"):
                np.testing.assert_allclose(
                    got.astype(np.float64),
                    wanted.astype(np.float64),
                    ulps * float(info.eps),
                    ulps * float(info.smallest_subnormal),
                    err_msg=f"result {number}",
                )


@pytest.fixture(autouse=True)
def _private_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("TILEC_CACHE_DIR", str(tmp_path / "cache"))


@pytest.fixture(autouse=True)
def _quiet_numpy():
    with np.errstate(all="ignore"):
        yield


@pytest.fixture
def run(target, monkeypatch):
    if not target.python_name:
        pytest.skip("only the tools' code can be run on an emulated processor")
    monkeypatch.setenv("TILEC_TARGET", target.python_name)
    return Runner(target.name)


@pytest.fixture
def interpret(monkeypatch):
    """For what does not depend on the target."""
    monkeypatch.setenv("TILEC_TARGET", "interp")
    return Runner("interp")
