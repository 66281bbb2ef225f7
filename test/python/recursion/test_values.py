"""Values pass between Python and nodes whole, at any depth, and stay shared."""

from __future__ import annotations

import gc
import math
import struct
import sys
import types
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pytest
from numpy.typing import NDArray

import bitonic
import tilec as ct
from bitonic import Leaf, Node, Tree
from tilec._parallel.types import FLOAT, INT, Array, Tuple, read_annotation
from tilec._parallel.values import Codec


@dataclass(frozen=True, slots=True)
class Mixed:
    flag: bool
    inner: tuple[float, Mixed | None, tuple[()], int]
    tree: Tree | None


@dataclass(frozen=True)
class Pair:
    left: Pair | Leaf | None
    right: Pair | Leaf | None


@dataclass(frozen=True)
class Holder:
    first: NDArray[np.int16]
    second: NDArray[np.int16]


CODEC = Codec([Leaf, '@"closure.1"', Node, Mixed, types.NoneType, Pair, Holder])
TREE, MIXED, HOLDER = map(read_annotation, (Tree, Mixed, Holder))
SAMPLE = Mixed(
    True, (-0.0, Mixed(False, (2.5, None, (), 2**63 - 1), None), (), -7), Node(Leaf(3), Leaf(4))
)


def pass_mixed(value: Mixed) -> Mixed:
    return value


def pass_pair(value: Pair) -> Pair:
    return value


def double(value, times):
    for _ in range(times):
        value = Pair(value, value)
    return value


def lengthen(value, times):
    for _ in range(times):
        value = Pair(value, None)
    return value


def fill_with(out, *numbers):
    kinds = Tuple(tuple(read_annotation(type(number)) for number in numbers))
    words, _ = CODEC.write({"numbers": numbers}, [kinds], 0, False)
    CODEC.fill(out, words, kinds, 0)


def test_a_value_comes_back_as_it_went():
    assert repr(ct.parallel(pass_mixed)(SAMPLE)) == repr(SAMPLE)


def test_the_program_sees_the_fields_that_python_wrote():
    def turn(value: Mixed, scale: float) -> tuple[Mixed, int]:
        real, inner, nothing, whole = value.inner
        return Mixed(not value.flag, (real + scale, inner, nothing, -whole), value.tree), whole

    assert repr(ct.parallel(turn)(SAMPLE, 2)) == repr(turn(SAMPLE, 2))


def test_depth_takes_no_stack():
    deep, out = lengthen(Leaf(5), 300_000), np.zeros(1)
    ct.parallel(pass_pair).fill(out, deep)
    result, depth = ct.parallel(pass_pair)(deep), 0
    while isinstance(result, Pair):
        result, depth = result.left, depth + 1
    assert (result, depth, out[0]) == (Leaf(5), 300_000, 5)


def test_sharing_is_kept_within_and_between_arguments():
    def swap(a: Pair, b: Pair) -> tuple[Pair, Pair]:
        return b, a

    shared = double(Leaf(1), 100)
    inner, outer = ct.parallel(swap, heap_bytes=4096)(Pair(shared, Leaf(1)), shared)
    assert id(inner) == id(outer.left)
    for _ in range(100):
        assert id(inner.left) == id(inner.right)
        inner = inner.left
    assert inner == outer.right and inner is not outer.right


def test_a_cycle_is_kept_and_cannot_fill():
    cycle = Pair(Leaf(1), None)
    object.__setattr__(cycle, "right", cycle)
    result = ct.parallel(pass_pair)(cycle)
    assert result.right is result
    with pytest.raises(ct.TileValueError, match="contains itself"):
        ct.parallel(pass_pair).fill(np.zeros(3), cycle)


def test_no_reference_is_leaked_and_collection_resumes():
    leaf = Leaf(2**40)
    before = sys.getrefcount(leaf), sys.getrefcount(leaf.key)
    result = ct.parallel(pass_pair)(Pair(leaf, None))
    assert (sys.getrefcount(leaf), sys.getrefcount(leaf.key)) == before
    made = Pair(Leaf(int(2.0**40)), None)
    for pick in lambda x: x, lambda x: x.left, lambda x: x.left.key:
        counts = [sys.getrefcount(pick(each)) for each in (result, made)]
        assert counts[0] == counts[1]
    assert gc.isenabled()


@pytest.mark.parametrize(
    ("value", "error", "message"),
    [
        (None, ct.TileTypeError, "expected Mixed, got NoneType"),
        (Mixed(1, SAMPLE.inner, None), ct.TileTypeError, "expected bool, got int"),
        (Mixed(True, (0.5,), None), ct.TileTypeError, r"expected tuple\[float, .*got tuple"),
        (Mixed(True, list(SAMPLE.inner), None), ct.TileTypeError, "expected tuple.*got list"),
        (Mixed(True, ("", None, (), 0), None), ct.TileTypeError, "expected float, got str"),
        (Mixed(True, (10**400, None, (), 0), None), OverflowError, "int too large"),
        (Mixed(True, SAMPLE.inner, SAMPLE), ct.TileTypeError, "expected Leaf . Node . None, got M"),
        (Mixed(True, SAMPLE.inner, Leaf(0.5)), ct.TileTypeError, "expected int, got float"),
        (Mixed(True, SAMPLE.inner, Leaf(2**63)), OverflowError, f"{2**63} does not fit 64 bits"),
        (Mixed(True, SAMPLE.inner, Leaf(1 << 20000)), OverflowError, "an int of 20001 bits"),
    ],
    ids=range(10),
)
def test_a_wrong_argument_is_named(value, error, message):
    with pytest.raises(error, match=f"^argument 'value': {message}"):
        ct.parallel(pass_mixed)(value)


def test_arguments_must_fit_the_heap():
    with pytest.raises(MemoryError, match="too small for the arguments"):
        ct.parallel(pass_pair, heap_bytes=4096)(lengthen(None, 200))


def test_closures_and_arrays_are_not_returned():
    def make_closure(n: int) -> tuple[int, Callable[[], int]]:
        return n, lambda: n

    def hold(x: NDArray[np.int16]) -> Holder:
        return Holder(x, x)

    for function, argument in (make_closure, 1), (hold, np.zeros(2, "i2")):
        with pytest.raises(ct.TileTypeError, match="cannot be returned to Python"):
            ct.parallel(function)(argument)
        with pytest.raises(ct.TileTypeError, match="cannot be returned to Python"):
            ct.parallel(function).fill(np.zeros(2), argument)
    assert gc.isenabled()


def test_an_image_holds_immortal_nodes_with_references_first():
    leaf = Leaf(-2)
    words, image = CODEC.write({"x": 0.5, "tree": Node(leaf, leaf)}, [FLOAT, TREE], 4096, False)
    assert words == [0x3FE << 52, 4096]
    assert image == struct.pack("IHBBQQIHBBq", 0, 2, 2, 2, 4120, 4120, 0, 0, 1, 0, -2)
    _, image = CODEC.write({"value": Mixed(True, (0.5, None, (), 9), None)}, [MIXED], 0, False)
    assert image == struct.pack("IHBBQQQdqIHBB", 0, 3, 5, 2, 48, 48, 1, 0.5, 9, 0, 4, 0, 0)


@pytest.mark.parametrize("address", [0, 2**63 + 8])
def test_a_heap_is_read_where_it_was_copied_to(address):
    words, image = CODEC.write({"value": SAMPLE}, [MIXED], address, True)
    copy, out = np.frombuffer(image, "u1").copy(), np.zeros(8)
    # Of a header, only the tag counts.
    copy[:4] = copy[6:8] = 255
    shift = copy.ctypes.data - address
    assert repr(CODEC.read(words, MIXED, shift)) == repr(SAMPLE)
    CODEC.fill(out, words, MIXED, shift)
    assert out.tolist() == [1, 0, 0, 2.5, 2.0**63, -7, 3, 4]


@pytest.mark.parametrize("tag", [1, 3, 60000])
def test_a_damaged_result_is_an_error(tag):
    node = np.array([tag << 32, 0], "u8")
    with pytest.raises(ct.TileRuntimeError, match=f"a node of Leaf . Node, got the tag {tag}"):
        CODEC.read([node.ctypes.data], TREE, 0)
    with pytest.raises(ct.TileValueError, match="expected 2 words"):
        CODEC.read([1], Tuple((INT, INT)), 0)


def test_arrays_are_copied_once_for_a_device():
    x = np.arange(10, dtype="i2")[::-2]
    words, image = CODEC.write(
        {"x": x, "held": Holder(x, x)}, [Array("int16", 1), HOLDER], 64, True
    )
    assert words == [64, 5, 2, 80]
    assert image == struct.pack("5h6xIHBB6Q", 9, 7, 5, 3, 1, 0, 6, 6, 0, *words[:3] * 2)
    in_place = [x.ctypes.data, 5, 2**64 - 4]
    assert CODEC.write({"x": x}, [Array("int16", 1)], 64, False) == (in_place, b"")


@pytest.mark.parametrize(
    "array",
    [
        np.arange(24, dtype="u1").reshape(2, 3, 4).T[::-1, 1:],
        np.broadcast_to(np.arange(3, dtype="u1")[:, None], (5, 3, 7)),
        np.zeros((2, 0, 3), "u1"),
    ],
)
def test_the_copy_for_a_device_has_the_same_elements(array):
    (address, *axes), image = CODEC.write({"x": array}, [Array("uint8", 3)], 800, True)
    assert np.ndarray(axes[::2], "u1", image, address - 800, axes[1::2]).tolist() == array.tolist()
    assert len(image) == 8 * math.ceil(len(np.unique(array)) / 8)


def write_from_gpu(on_device=True, **changes):
    interface = {"shape": (2, 3), "typestr": "<f4", "data": (1 << 40, True), "version": 3} | changes
    array = types.SimpleNamespace(__cuda_array_interface__=interface)
    return CODEC.write({"x": array}, [Array("float32", 2)], 0, on_device)


def test_an_array_on_a_gpu_is_read_in_place_and_only_there():
    assert write_from_gpu() == ([1 << 40, 2, 12, 3, 4], b"")
    assert write_from_gpu(strides=(4, -8)) == ([1 << 40, 2, 4, 3, 2**64 - 8], b"")
    with pytest.raises(ct.TileTypeError, match=r"argument 'x': .* host's memory, got .* a GPU's"):
        write_from_gpu(on_device=False)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"typestr": ">f4"}, "got >f4 with 2"),
        ({"shape": (6,)}, "with 2 axes, got float32 with 1"),
        ({"shape": (2, -1)}, r"the shape \[2, -1\]"),
        ({"shape": None}, "cannot use the memory"),
        ({"strides": (4,)}, r"the strides \[4\]"),
        ({"data": (0, True)}, "the address 0"),
        ({"mask": object()}, "a mask"),
    ],
)
def test_a_wrong_array_on_a_gpu_is_refused(changes, message):
    with pytest.raises(ct.TileTypeError, match=f"argument 'x': .*{message}"):
        write_from_gpu(**changes)


def list_keys(tree):
    return [tree.key] if isinstance(tree, Leaf) else list_keys(tree.left) + list_keys(tree.right)


@pytest.mark.parametrize("order", "<>")
def test_fill_follows_strides_and_leaves_the_gaps(order):
    out, expected = np.zeros((2, 8, 8), order + "i8")
    ct.parallel(bitonic.grow).fill(out.T[::-2, 1::2], 4, 1)
    expected.T[::-2, 1::2].flat = list_keys(bitonic.grow(4, 1))
    assert out.tolist() == expected.tolist()


@pytest.mark.parametrize("dtype", [*"?bhiqBHIQefdg", ">u2", ">f4"])
@pytest.mark.parametrize("numbers", [(), (0, 127, True), (-0.9, 2.75), (3, 0.5, False, 100.0)])
def test_fill_converts_as_numpy_does(dtype, numbers):
    out = np.ones(len(numbers), dtype)
    fill_with(out, *numbers)
    assert out.tolist() == np.array(numbers, object).astype(dtype).tolist()


@pytest.mark.parametrize(
    ("dtype", "numbers"),
    [
        ("i1", (-128, 127)),
        ("i8", (2**63 - 1, -(2.0**63))),
        ("u8", (2**63 - 1, 2.0**63)),
        ("f2", (65504, -math.inf)),
    ],
)
def test_fill_is_exact_at_the_limits(dtype, numbers):
    out = np.zeros(2, dtype)
    fill_with(out, *numbers)
    assert tuple(out.tolist()) == numbers


@pytest.mark.parametrize(
    ("dtype", "numbers", "error", "message"),
    [
        ("i1", (1, 128), OverflowError, "128 does not fit int8"),
        (">u8", (1, -1), OverflowError, "-1 does not fit uint64"),
        ("i8", (1, 2.0**63), OverflowError, "does not fit int64"),
        ("i4", (1.0, math.inf), OverflowError, "inf does not fit"),
        ("i4", (1.0, math.nan), ValueError, "nan does not fit"),
        ("f4", (1.0, 1e300), OverflowError, "does not fit float32"),
        ("f2", (1, 70000), OverflowError, "70000 does not fit float16"),
        ("i4", (1,), ct.TileValueError, "a result of 2 numbers, got 1$"),
        ("i4", (1, 2, 3), ct.TileValueError, "a result of 2 numbers, got 3$"),
        ("c8", (1, 2), ct.TileTypeError, "bool, int or float to fill, got complex64"),
    ],
)
def test_a_failed_fill_changes_nothing(dtype, numbers, error, message):
    out = np.full(2, 7, dtype)
    with pytest.raises(error, match=message):
        fill_with(out, *numbers)
    assert out.tolist() == [7, 7]


def test_fill_takes_only_an_array_that_can_be_written():
    with pytest.raises(ct.TileTypeError, match="a NumPy array to fill, got list"):
        fill_with([0], 1)
    with pytest.raises(ct.TileValueError, match="read-only"):
        fill_with(np.frombuffer(bytes(8)), 1)


def test_fill_visits_a_shared_result_once():
    fill, out = ct.parallel(pass_pair).fill, np.zeros(1 << 18, "i4")
    with pytest.raises(ct.TileValueError, match=f"got {2**60}$"):
        fill(out, double(Leaf(1), 60))
    with pytest.raises(ct.TileValueError, match=f"got {2**64 - 1} or more"):
        fill(out, double(Leaf(1), 200))
    barren = Pair(double(None, 200), Pair(Leaf(1), lengthen(Leaf(2), 50_000)))
    fill(out, double(barren, 17))
    assert out.tolist() == [1, 2] * 2**17


def test_fill_repeats_the_floats_of_a_shared_node():
    def repeat(value: Mixed, barren: Pair) -> tuple[Pair, Mixed, Mixed]:
        return barren, value, value

    out = np.zeros((2, 8))
    ct.parallel(repeat).fill(out, SAMPLE, double(None, 200))
    assert out.tolist() == [[1, 0, 0, 2.5, 2.0**63, -7, 3, 4]] * 2
