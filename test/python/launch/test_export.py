"""Kernels that are compiled ahead of time."""

import subprocess
from typing import Annotated

import numpy as np
import pytest

import tilec as ct

X = np.zeros(1, "f4")


@ct.kernel
def fill(x, value=7):
    ct.store(x, 0, ct.full(4, value, x.dtype))


def test_a_bundle_comes_with_its_header(tmp_path):
    kernels = {"fill_f32": (fill, (X, 1.0)), "fill_i8": (fill, [X.astype("i1")])}
    ct.export(tmp_path / "fills.o", kernels, iter(["cpu:native", "sm_80"]))
    assert sorted(each.name for each in tmp_path.iterdir()) == ["fills.h", "fills.o"]
    header = (tmp_path / "fills.h").read_text()
    assert "fills_launch_fill_f32(" in header and "float value_value" in header
    assert "fills_launch_fill_i8(" in header and "int8_t *x_data" in header
    symbols = subprocess.check_output(["nm", "--extern-only", tmp_path / "fills.o"], text=True)
    assert "tile_bundle_fills" in symbols


@ct.kernel
def strided(x: Annotated[ct.Array, ct.ArrayAnnotation(static_stride_dims=(0,))]):
    pass


@pytest.mark.parametrize(
    ("file", "kernels", "targets", "message"),
    [
        ("a.so", {"fill": (fill, (X,))}, "cpu", r"\.o or \.mlir"),
        ("a-b.o", {"fill": (fill, (X,))}, "cpu", "C identifier"),
        ("a.o", {"fill": (fill, (X,))}, "sm_1", "sm_1"),
        ("a.o", {"fill": (fill, (X,))}, [80], "targets' names"),
        ("a.o", {"fill": fill}, "cpu", "pair"),
        ("a.o", {"fill": (fill, ())}, "cpu", "argument"),
        ("a.o", {}, "cpu", "expected kernels"),
        ("a.o", {"strided": (strided, (X,))}, "cpu", "static strides"),
    ],
)
def test_a_mistake_leaves_the_earlier_file(tmp_path, file, kernels, targets, message):
    (tmp_path / file).write_text("earlier")
    with pytest.raises(ct.TileError, match=message):
        ct.export(tmp_path / file, kernels, targets)
    assert [each.read_text() for each in tmp_path.iterdir()] == ["earlier"]
