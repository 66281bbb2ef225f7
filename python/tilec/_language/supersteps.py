"""What a program does beside launching kernels."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, get_args

from .. import _native
from .._dtypes import as_dtype, float64, int64
from .._errors import TileTypeError, TileValueError
from .._records import get_parts, with_parts
from .arrays import Array, as_array
from .context import builder, compilation
from .memory import load, store
from .shapes import astile
from .tile import Operands, Tile, as_tile, describe, operands

if TYPE_CHECKING:
    from .._launch import kernel as Kernel

Combination = Literal["concat", "sum", "min", "max"]
Numbers = Array | Tile | Sequence[Any]


@dataclass(frozen=True)
class Parts:
    """An array for each child, which only `pardo` and `gather` can open."""

    _held: Array


def _ask(query: _native.SiteQuery) -> Tile:
    return Tile(builder().ask_site(query))


def position() -> Tile:
    """This site's number among its peers, from 0."""
    return _ask(_native.SiteQuery.Position)


def peers() -> Tile:
    """How many peers there are, with this one."""
    return _ask(_native.SiteQuery.Peers)


def children() -> Tile:
    """How many children `pardo` runs on. A site with none is its own only child."""
    return _ask(_native.SiteQuery.Children)


def workers() -> Tile:
    """The cores or multiprocessors that a launch has here."""
    return _ask(_native.SiteQuery.Workers)


def on_gpu() -> Tile:
    """Whether a launch runs on a GPU here."""
    return Tile(
        builder().compare(_native.Comparison.NotEqual, _ask(_native.SiteQuery.OnGpu).native, 0)
    )


def levels() -> int:
    """How many more pardos it takes to reach the machine's deepest site. It is a constant."""
    return max(compilation().get_levels(), 0)


def empty(shape: Operands, dtype: object) -> Array:
    """A new array in this site's memory."""
    return Array(builder().make_empty(operands(shape), as_dtype(dtype).native, False))


def zeros(shape: Operands, dtype: object) -> Array:
    """A new array of zeros in this site's memory."""
    return Array(builder().make_empty(operands(shape), as_dtype(dtype).native, True))


def copy(source: Array, target: Array) -> None:
    """Copies between two of this site's arrays, of one shape and dtype. They may overlap."""
    builder().copy_array(as_array(source).native, as_array(target).native)


def launch(kernel: "Kernel", grid: Operands, args: Sequence[object] = ()) -> None:
    """Runs `kernel` on all this site's workers. `args` are as for `tilec.launch`."""
    if not isinstance(args, tuple | list):
        raise TileTypeError(f"expected a tuple of arguments, got {describe(args)}")
    name, values = compilation().request_kernel(kernel, _narrow(tuple(args)))
    builder().launch(name, operands(grid), values)


def _narrow(value: Any) -> Any:
    """A program's arrays are indexed by int64, but a kernel's only if it says so."""
    if isinstance(value, Parts):
        raise TileTypeError("a kernel cannot take parts; launch it in a pardo")
    if isinstance(value, Array):
        return Array(value.native.indexed_by(_native.DType.int32))
    items = get_parts(value)
    return value if items is None else with_parts(value, [_narrow(item) for item in items])


def _get_list(numbers: Numbers, dtype: object) -> _native.Array | _native.Tile:
    return (numbers if isinstance(numbers, Array | Tile) else astile(numbers, dtype=dtype)).native


def _open(parts: object) -> _native.Array:
    if not isinstance(parts, Parts):
        raise TileTypeError(f"expected what scatter or pardo gives, got {describe(parts)}")
    return parts._held.native


def _as_row(value: Any) -> Array:
    """A number or a tile is the only row of an array."""
    if isinstance(value, Array):
        return value
    tile = as_tile(value)
    array = empty((1, *tile.shape), tile.dtype)
    store(array, (0,) * array.ndim, tile.reshape((1, *tile.shape)))
    return array


def scatter(array: Array, weights: Numbers | None = None) -> Parts:
    """Cuts `array` along axis 0 into a part for each child, which is the child's own copy.

    The parts' sizes are in proportion to `weights`. By default, the cost model chooses them so that
    the children finish the first `pardo` together.
    """
    given = None if weights is None else _get_list(weights, float64)
    return Parts(Array(builder().scatter_rows(as_array(array).native, given)))


def pardo(function: Callable[..., Any], /, *args: object) -> Any:
    """Has every child call `function`, with its own array in place of each `Parts` among `args`.

    A child gets a copy of any other array that it uses. Each array, tile or number that `function`
    returns becomes `Parts`, in which a tile or number is a row.
    """
    own = iter(builder().begin_pardo([_open(each) for each in args if isinstance(each, Parts)]))
    with compilation().descending():
        result = compilation().call(
            function, *(Array(next(own)) if isinstance(each, Parts) else each for each in args)
        )
    values = () if result is None else result if isinstance(result, tuple) else (result,)
    if any(isinstance(value, Parts) for value in values):
        raise TileTypeError("a child cannot return parts; it must gather them first")
    made = builder().end_pardo([_as_row(value).native for value in values])
    parts = [Parts(Array(each)) for each in made]
    return tuple(parts) if isinstance(result, tuple) else next(iter(parts), None)


def gather(parts: Parts, out: Array | None = None) -> Array:
    """Joins the parts along axis 0, in `out` or in a new array."""
    return Array(builder().gather_rows(_open(parts), None if out is None else as_array(out).native))


def exchange(array: Array, counts: Numbers) -> tuple[Array, Array]:
    """Sends the first `counts[0]` rows to peer 0, the next `counts[1]` to peer 1, and so on.

    Returns the rows that came, in the order of their senders, and how many came from each.
    """
    rows, received = builder().exchange_rows(as_array(array).native, _get_list(counts, int64))
    return Array(rows), Array(received)


def aggregate(value: Any, how: Combination = "sum") -> Any:
    """Combines an array, tile or number from each peer, and gives every peer the result.

    "concat" joins arrays along axis 0, and makes an array of tiles or numbers.
    """
    ways = get_args(Combination)
    if how not in ways:
        raise TileValueError(f"expected a way to combine among {ways}, got {how!r}")
    result = Array(builder().aggregate(_native.Combination[how.title()], _as_row(value).native))
    if how == "concat" or isinstance(value, Array):
        return result
    shape = as_tile(value).shape
    return load(result, (0,) * result.ndim, (1, *shape)).reshape(shape)
