"""A mistake in a kernel raises a specific exception, with the line and a caret."""

import importlib.util
import textwrap

import numpy as np
import pytest

import tilec as ct
from tilec import TileSyntaxError as Syntax
from tilec import TileTypeError as Type
from tilec import TileValueError as Value

HEADER = """import time
import numpy as np
import tilec as ct
captured, items = np.ones(4), [1]
def forever(x): return forever(x)
@ct.kernel
def kernel(a, n):
    t = ct.load(a, (0, 0), (4, 8))
"""


def load_kernel(folder, body):
    path = folder / "mistaken.py"
    path.write_text(HEADER + textwrap.indent(body, "    ") + "\n")
    spec = importlib.util.spec_from_file_location("mistaken", path)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module.kernel


# The mistake is on the last line of each.
MISTAKES = [
    ("try: pass\nfinally: pass\n", Syntax, "'try' cannot be used"),
    ("import os", Syntax, "'import' cannot be used"),
    ("x = {1: 2}", Syntax, "'Dict' cannot be used"),
    ("t.shape = 1", Syntax, "this kind of assignment"),
    ("x = missing", Syntax, "'missing' is not defined"),
    ("time.time()", Syntax, "'time' cannot be called in a kernel"),
    ("items.append(n)", Syntax, "'append' cannot be called in a kernel"),
    ("t + captured", Type, "expected a tile or a number"),
    ("captured[0]", Type, "pass it as an argument"),
    ("for w in captured: pass", Type, "pass it as an argument"),
    ("a[0, 0]", Type, "use load"),
    ("t + t.T", Type, r"shapes \(4, 8\) and \(8, 4\) do not broadcast"),
    ("t @ t", Type, "cannot multiply matrices"),
    ("t << 1", Type, "expected integers"),
    ("ct.zeros((n, 4), ct.int8)", Type, "to be constant.*Constant"),
    ("ct.zeros((0, 4), ct.int8)", Value, "extents to be positive"),
    ("ct.zeros((1 << 40, 1 << 40), ct.int8)", Value, "at most 16777216 elements"),
    ("ct.zeros((1,) * 9, ct.int8)", Value, "at most 8 axes"),
    ("ct.zeros(4, 'int8')", Type, "expected a dtype"),
    ("ct.zeros(4)", Type, "missing 1 required"),
    ("ct.load(a, 0, 4)", Type, "array's rank, 2"),
    ("ct.load(a, (0, 0.5), (4, 4))", Type, "an index to be an integer scalar"),
    ("ct.load(a, (0, 0), (4, 4), order=(0, 0))", Value, "each of 2 axes once"),
    ("ct.load(a, (0, 0), (4, 4), padding_mode='zero')", Type, "expected a PaddingMode"),
    ("ct.load(t, (0, 0), (4, 4))", Type, "expected an array"),
    ("ct.store(a, (0, 0), ct.float64(t))", Type, "expected float32, got float64"),
    ("ct.store(a, (0, 0), t, memory_order=ct.MemoryOrder.ACQUIRE)", Value, "a store cannot have"),
    ("ct.atomic_and(a, (0, 0), 1)", Type, "expected integers"),
    ("ct.int8(n) < 300", Value, "300 is out of the range of int8"),
    ("n + 2**70", Value, "does not fit in 64 bits"),
    ("t.reshape((5, -1))", Type, "cannot reshape"),
    ("t[4]", Value, "position 4 is out of range"),
    ("t[2:2]", Value, "a part of 1 to 4 elements"),
    ("t[:n]", Type, "length is constant"),
    ("t[0, 0, 0]", Type, "at most 2 subscripts"),
    ("ct.sum(t, 2)", Value, "axis 2 is out of range"),
    ("ct.bid(3)", Value, "0, 1 or 2"),
    ("ct.reduce(t, 0, lambda x, y: x + ct.sum(t), 0)", Type, "only arithmetic on scalars"),
    ("ct.printf('%d %s', n, n)", Value, "got %s"),
    ("ct.printf('%1000d', n)", Value, "invalid conversion"),
    ("ct.ensure_constant((1, n))", ct.TileStaticAssertionError, "expected a constant"),
    ("ct.printf('%d %d', n)", Type, "more conversions"),
    ("(t, t.T)[n]", Type, "constant index"),
    ("t[[True, False]]", Type, "expected integers in a subscript"),
    ("ct.full(4, 300, ct.uint8)", Value, "300 is out of the range of uint8"),
    ("ct.extract(t, (2**62, 0), (4, 4))", Value, "out of range"),
    ("(n > 0) is True", Type, "'is' cannot compare"),
    ("g = (k for k in (1, 2))", Syntax, "a generator that is kept"),
    ("x = [1]\nx += [2]", Type, "cannot change in place"),
    ("'%s' % n", Type, "only an f-string"),
    ("'{}'.format(n)", Type, "only an f-string"),
    ("f'{n}' == '1'", Type, "can only be printed"),
    ("print(f'{n:<05}')", Value, "cannot be applied"),
    ("print(f'{n:{n}}')", Type, "a format to be a constant string"),
    ("print('a\\0b')", Value, "null characters"),
    ("for i, k in enumerate(range(n)): pass", Type, "bounds are not constant"),
    ("min(n, 2, key=abs)", Type, "'key' cannot be applied"),
    ("for i in range(n): y = ct.uint8(i) + n", Type, "uint8"),
    ("1 // 0", Value, "ZeroDivisionError"),
    ("if t > 0: pass", Type, "expected a scalar condition"),
    ("if n: x = 1\nx", Type, "not assigned on every path"),
    ("x = t\nif n: x = t.T\nx", Type, r"shape \(8, 4\) on one path"),
    ("for i in range(n): x = i\nx", Type, "only inside a loop"),
    ("for i in range(n): t = t.T", Type, r"enters the loop as .*\(4, 8\) but becomes .*\(8, 4\)"),
    ("for i in range(1.5 * n): pass", Type, "to be an integer scalar"),
    ("ct.static_assert(t.ndim == 1, f'rank {t.ndim}')", ct.TileStaticAssertionError, "rank 2"),
    ("ct.static_assert(n > 0)", Type, "True or False"),
    ("ct.static_eval({}[1])", ct.TileStaticEvalError, "KeyError"),
    ("forever(n)", ct.TileRecursionError, "nest"),
]


@pytest.mark.parametrize(("body", "kind", "message"), MISTAKES, ids=[m[0] for m in MISTAKES])
def test_mistake(interpret, tmp_path, body, kind, message):
    with pytest.raises(kind, match=message) as caught:
        interpret(load_kernel(tmp_path, body), np.zeros((4, 8), "f4"), 1)
    first = HEADER.count("\n") + 1
    assert caught.value.positions[-1].line == first + (
        0 if body.startswith("try") else body.count("\n")
    )


def test_error_shows_each_call_with_a_caret(interpret, tmp_path):
    kernel = load_kernel(tmp_path, "def helper(x):\n    return 'é', x + x.T\ny = helper(t)")
    with pytest.raises(Type) as caught:
        interpret(kernel, np.zeros((4, 8), "f4"), 1)
    assert str(caught.value).replace(str(tmp_path), "").splitlines()[1:] == [
        '  File "/mistaken.py", line 11',
        "    y = helper(t)",
        "        ^",
        '  File "/mistaken.py", line 10',
        "    return 'é', x + x.T",
        "                ^",
    ]


def test_kernel_cannot_return_a_value(interpret, tmp_path):
    with pytest.raises(Type, match="cannot return a value"):
        interpret(load_kernel(tmp_path, "return t"), np.zeros((4, 8), "f4"), 1)


def test_file_edited_before_the_first_launch(interpret, tmp_path):
    kernel = load_kernel(tmp_path, "ct.store(a, (0, 0), t + 1)")
    (tmp_path / "mistaken.py").write_text(HEADER + "    ct.store(a, (0, 0), t + 200)\n")
    a = np.zeros((4, 8), "f4")
    interpret(kernel, a, 1)
    assert (a == 1).all()


def test_outside_a_kernel():
    assert ct.cdiv(-8, 3) == -2
    with pytest.raises(Type, match="only inside a kernel"):
        ct.bid(0)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("ct.store(a, (0, 0), ct.sum(ct.load(a, (0, 0), (8, 8))))", "padding"),
        ("print(ct.gather(a, (n, 100), check_bounds=False))", "outside|bounds"),
        ("ct.store(a, (n, 0), t, check_bounds=False)", "outside|bounds"),
        ("ct.store(a, (0, 0), t + ct.bid(0))", "race"),
    ],
)
def test_interpreter_finds_faults(interpret, tmp_path, body, message):
    grid = (2 if message == "race" else 1,)
    with pytest.raises(ct.TileRuntimeError, match=message) as caught:
        interpret(load_kernel(tmp_path, body), np.zeros((4, 8), "f4"), 1, grid=grid)
    assert caught.value.positions[0].file.endswith("mistaken.py")
