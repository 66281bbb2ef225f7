"""What the functions do before a launch: check shapes, make outputs, and see where they run."""

import functools
import os
import sys
from collections.abc import Sequence
from typing import Any

import numpy as np

import tilec as ct
from tilec._compiler import get_architecture
from tilec._dtypes import as_dtype

# An array of NumPy's or PyTorch's.
Array = Any

# As many multiprocessors as an H100 has. On another GPU the tiles are only less well chosen.
MULTIPROCESSORS = 132


def _is_tensor(array: Array) -> bool:
    return "torch" in sys.modules and isinstance(array, sys.modules["torch"].Tensor)


_get_architecture = functools.cache(get_architecture)
_as_dtype = functools.cache(as_dtype)


def get_gpu(array: Array) -> str | None:
    """The architecture that a kernel on `array` is compiled for, unless that is a CPU's."""
    target, device = os.environ.get("TILEC_TARGET") or "cpu", -1
    if getattr(array, "is_cuda", False):
        target, device = target if target.startswith("cuda") else "cuda", array.get_device()
    architecture = _get_architecture(target, device)
    return architecture if architecture.startswith("sm_") else None


@functools.cache
def count_processors(gpu: str | None) -> int:
    """How many blocks run at once."""
    if gpu:
        return MULTIPROCESSORS
    asked = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    if asked.isdecimal() and int(asked):
        return int(asked)
    # OpenMP may by now have bound this thread to one core.
    if os.environ.keys() & {"OMP_PROC_BIND", "OMP_PLACES", "KMP_AFFINITY"}:
        return os.cpu_count() or 1
    return len(os.sched_getaffinity(0))


def get_dtype(array: Array) -> ct.DType:
    return _as_dtype(array.dtype)


def has_fast_products(array: Array) -> bool:
    return get_gpu(array) == "sm_90a" and get_dtype(array).bitwidth == 16


def _get_shape(name: str, array: Array) -> tuple[int, ...]:
    if not isinstance(array, np.ndarray) and not _is_tensor(array):
        got = type(array).__name__
        raise ct.TileTypeError(f"expected {name} to be NumPy's or PyTorch's array, got {got}")
    return tuple(array.shape)


def check_shape(name: str, array: Array, *shape: int | str) -> tuple[int, ...]:
    """Returns the array's shape, which must be `shape`. A name there stands for any extent."""
    got = _get_shape(name, array)
    if got != shape and (
        len(got) != len(shape)
        or any(a != b for a, b in zip(got, shape, strict=True) if not isinstance(b, str))
    ):
        wanted = ", ".join(map(str, shape))
        raise ct.TileValueError(f"expected {name} to have the shape ({wanted}), got {got}")
    return got


def check_rank(name: str, array: Array, *ranks: int) -> tuple[int, ...]:
    """Returns the array's shape, which must have one of `ranks`, or by default any but 0."""
    shape = _get_shape(name, array)
    if not shape or (ranks and len(shape) not in ranks):
        wanted = " or ".join(map(str, ranks)) or "1 or more"
        raise ct.TileValueError(f"expected {name} to have {wanted} axes, got the shape {shape}")
    return shape


def check_floats(**arrays: Array) -> None:
    for name, array in arrays.items():
        dtype = get_dtype(array)
        if "float" not in dtype.name or dtype.bitwidth < 16:
            raise ct.TileTypeError(
                f"expected {name} to hold floats of 16 bits or more, got {dtype}"
            )


def check_tile(tile: Sequence[int] | None, count: int) -> None:
    if tile is not None and not (
        isinstance(tile, tuple)
        and len(tile) == count
        and all(isinstance(n, int) and n > 0 for n in tile)
    ):
        raise ct.TileValueError(
            f"expected tile to be a tuple of {count} positive ints, got {tile!r}"
        )


def make(model: Array, shape: Sequence[int], dtype: ct.DType | str | None = None) -> Array:
    """An array of the library and on the device of `model`, and by default of its dtype."""
    name = dtype.name if isinstance(dtype, ct.DType) else dtype
    if _is_tensor(model):
        return model.new_empty(shape, dtype=name and getattr(sys.modules["torch"], name))
    return np.empty(shape, name or model.dtype)


def get_output(
    out: Array | None, model: Array, shape: Sequence[int], dtype: ct.DType | None = None
) -> Array:
    if out is None:
        return make(model, shape, dtype)
    check_shape("out", out, *shape)
    return out


def is_same_memory(a: Array, b: Array) -> bool:
    """Whether a reshape gave a view."""
    return bool(a.data_ptr() == b.data_ptr() if _is_tensor(a) else np.may_share_memory(a, b))


def is_contiguous_along(array: Array, axis: int) -> bool:
    return bool(
        array.stride(axis) == 1 if _is_tensor(array) else array.strides[axis] == array.itemsize
    )


def run(kernel: ct.kernel, grid: Sequence[int], *args: Any) -> None:
    """Launches on the current stream of the first argument's device."""
    stream = None
    if getattr(args[0], "is_cuda", False):
        stream = sys.modules["torch"].cuda.current_stream(args[0].device)
    ct.launch(stream, tuple(grid), kernel, args)


def round_up(extent: int, least: int = 1) -> int:
    """The next power of two."""
    return max(1 << (extent - 1).bit_length(), least)


def round_coarsely(extent: int) -> int:
    """Keeping three bits bounds both the padding and the number of variants."""
    unit = max(round_up(extent) // 8, 8)
    return max(ct.cdiv(extent, unit), 1) * unit
