"""Tuples, lists and dataclasses as arguments, and what annotations say of their items."""

import dataclasses
from typing import Annotated, NamedTuple

import numpy as np
import pytest

import tilec as ct


class Scaling(NamedTuple):
    factor: float
    offset: float


@dataclasses.dataclass(frozen=True)
class Job:
    source: object
    scaling: Scaling
    dtype: object = np.float32


def run_job(out, job, sizes: tuple[int, ct.Constant[int]]):
    tile = ct.load(job.source, sizes[0], sizes[1]).astype(job.dtype)
    ct.store(out, 0, tile * job.scaling.factor + job.scaling.offset)


def test_only_constants_make_variants(host):
    kernel, x = ct.kernel(run_job), np.arange(16, dtype="f4")
    for index, size, scaling in [(0, 4, (2.0, 1.0)), (3, 4, (3.0, 0.5)), (1, 8, (2.0, 1.0))]:
        out = np.zeros(size, "f4")
        ct.launch(None, (1,), kernel, (out, Job(x, Scaling(*scaling)), (index, size)))
        np.testing.assert_array_equal(out, x[index * size :][:size] * scaling[0] + scaling[1])
    assert len(kernel._variants) == 2


def test_list_of_arrays(host):
    @ct.kernel
    def spread(
        x, outs: Annotated[list, ct.ListAnnotation(ct.ArrayAnnotation(static_shape_dims=(0,)))]
    ):
        for i in range(len(outs)):
            ct.store(outs[i], 0, ct.load(x, i, outs[0].shape[0]))

    x, outs = np.arange(20, dtype="i4"), [np.zeros(4, "i4") for _ in range(5)]
    ct.launch(None, (1,), spread, (x, outs))
    np.testing.assert_array_equal(outs, x.reshape(5, 4))


def test_constant_dataclass_is_known_by_its_value(interpreted):
    @ct.kernel
    def put(out, job: ct.Constant):
        ct.store(out, (), job.source)

    out = np.zeros((), "i4")
    for value in (1, 2, 1, 2):
        ct.launch(None, (1,), put, (out, Job(value, None)))
        assert out == value
    assert len(put._variants) == 2


def test_static_strides_and_slices(host):
    @ct.kernel
    def measure(
        x: Annotated[ct.Array, ct.ArrayAnnotation(static_shape_dims=(1,), static_stride_dims=(0,))],
        out,
    ):
        part = x.slice(1, 1, 100)
        ct.store(out, 0, ct.full(x.strides[0], part.shape[1], out.dtype))
        ct.store(out, offset=x.strides[0], tile=ct.load(part, (1, 0), (1, part.shape[1]))[0])

    for pitch in (5, 7):
        x, out = np.arange(2 * pitch, dtype="i4").reshape(2, pitch)[:, :4], np.zeros(12, "i4")
        ct.launch(None, (1,), measure, (x, out))
        assert out[: pitch + 3].tolist() == [3] * pitch + x[1, 1:].tolist()


@dataclasses.dataclass
class Mutable:
    source: object


@pytest.mark.parametrize(
    ("job", "sizes", "message"),
    [
        (Job("text", None), (0, 4), "'job.source': expected an array or a number"),
        (Job(1, (1, [{}])), (0, 4), r"'job.scaling\[1\]\[0\]': expected an array or a number"),
        (Mutable(1), (0, 4), "'job': .*frozen dataclass"),
        (None, (0, 4, 1), "'sizes': expected 2 items, got 3"),
        (None, 4, "'sizes': expected a tuple or a list, got int"),
    ],
)
def test_mistakes_name_the_item(job, sizes, message):
    with pytest.raises(ct.TileTypeError, match=message):
        ct.launch(None, (1,), ct.kernel(run_job), (np.zeros(4, "f4"), job, sizes))


def test_list_that_holds_itself():
    items = []
    items.append(items)
    with pytest.raises(ct.TileValueError, match="nested at most 64 deep"):
        ct.launch(None, (1,), ct.kernel(run_job), (items, None, (0, 4)))


class Tagged(tuple):
    def __getitem__(self, key):
        return getattr(self, "tag", 42)


def test_subclass_of_tuple(interpreted):
    @ct.kernel
    def put(out, plain, tagged: ct.Constant):
        ct.store(out, (), plain[0] + tagged[0])

    out = np.zeros((), "i4")
    for tag in (3, 4):
        tagged = Tagged((1, 2))
        tagged.tag = tag
        ct.launch(None, (1,), put, (out, Tagged((1, 2)), tagged))
        assert out == 42 + tag
