//===- Operations.h - What a kernel can do ----------------------*- C++ -*-===//
//
// Operands broadcast as in NumPy. Axes may count from the end.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_FRONTEND_OPERATIONS_H
#define TILE_FRONTEND_OPERATIONS_H

#include "tile/Frontend/Builder.h"

namespace mlir::tile::frontend {

using Operands = std::vector<Operand>;

//===----------------------------------------------------------------------===//
// Making and converting
//===----------------------------------------------------------------------===//

enum class Rounding : uint8_t { Nearest, Zero, Down, Up, Away, Approximate };

/// A loose number becomes a `bool`, `int32`, `int64`, `uint64` or `float32`.
Tile toTile(Builder &b, const Operand &x);
/// The number that `x` is known to be, if it is a scalar.
std::optional<Operand> getConstant(Builder &b, const Tile &x);

Tile astype(Builder &b, const Operand &x, DType dtype,
            Rounding rounding = Rounding::Nearest);
/// As `astype`, but only where promotion would, or a loose number fits.
Tile castImplicitly(Builder &b, const Operand &x, DType dtype);
Tile bitcast(Builder &b, const Operand &x, DType dtype);
Tile packToBytes(Builder &b, const Operand &x);
Tile unpackFromBytes(Builder &b, const Tile &bytes, DType dtype);

Tile full(Builder &b, const Shape &shape, const Operand &value, DType dtype);
Tile arange(Builder &b, int64_t size, DType dtype, const Operand &start,
            const Operand &step);
/// From scalars, in row-major order.
Tile fromElements(Builder &b, const Shape &shape, const Operands &elements,
                  DType dtype);

Tile blockId(Builder &b, int64_t axis);
Tile numBlocks(Builder &b, int64_t axis);
Tile assumeDivisible(Builder &b, const Operand &x, int64_t divisor);

//===----------------------------------------------------------------------===//
// Elementwise
//===----------------------------------------------------------------------===//

struct Numerics {
  Rounding rounding = Rounding::Nearest;
  /// Subnormal numbers may be taken as zero.
  bool mayFlush = false;
  bool propagateNaN = false;
};

enum class Unary : uint8_t {
  Negative, Abs, Invert, Floor, Ceil, Round, IsNaN, IsInf,
  Exp, Exp2, Expm1, Log, Log2, Log1p, Sqrt, Rsqrt, Sin, Cos, Tan, Sinh, Cosh, Tanh, Erf,
};

/// Division and remainder are Python's.
enum class Binary : uint8_t {
  Add, Sub, Mul, TrueDiv, FloorDiv, CeilDiv, Mod, Pow, Atan2, Minimum, Maximum,
  And, Or, Xor, ShiftLeft, ShiftRight,
};

enum class Comparison : uint8_t {
  Equal, NotEqual, Less, LessEqual, Greater, GreaterEqual,
};

Tile unary(Builder &b, Unary kind, const Operand &x, const Numerics &numerics = {});
Tile binary(Builder &b, Binary kind, const Operand &x, const Operand &y,
            const Numerics &numerics = {});
Tile compare(Builder &b, Comparison kind, const Operand &x, const Operand &y);
Tile where(Builder &b, const Operand &condition, const Operand &x, const Operand &y);

//===----------------------------------------------------------------------===//
// Shapes
//===----------------------------------------------------------------------===//

/// One extent may be -1.
Tile reshape(Builder &b, const Operand &x, Shape shape);
Tile expandDims(Builder &b, const Operand &x, int64_t axis);
Tile broadcastTo(Builder &b, const Operand &x, const Shape &shape);
Tile permute(Builder &b, const Operand &x, Shape axes);
Tile swapAxes(Builder &b, const Tile &x, int64_t first, int64_t second);
Tile concatenate(Builder &b, const std::vector<Tile> &parts, int64_t axis);

/// Python's slice. Bounds that are not constant must differ by a constant.
struct Range {
  std::optional<Operand> start, stop;
  int64_t step = 1;
};
/// `length` elements from `start`.
struct Span {
  Operand start;
  int64_t length;
};
struct NewAxis {};
struct Ellipsis {};
using Subscript = std::variant<Operand, Range, Span, NewAxis, Ellipsis>;
using Subscripts = std::vector<Subscript>;

/// NumPy's `x[subscripts]`. Positions that are not constant are clamped.
Tile subscript(Builder &b, const Tile &x, const Subscripts &subscripts);
/// A copy of `x` after NumPy's `x[subscripts] = value`, with no tile among them.
Tile update(Builder &b, const Tile &x, const Subscripts &subscripts,
            const Operand &value);
/// Part number `index` of `x`, cut into parts of `shape`.
Tile extract(Builder &b, const Tile &x, const Operands &index, const Shape &shape);
Tile insert(Builder &b, const Tile &x, const Operands &index, const Operand &value);
/// Moves elements `distance` towards the end. Those that leave come round again,
/// unless there is a `fill`.
Tile roll(Builder &b, const Tile &x, const Operand &distance, int64_t axis,
          const std::optional<Operand> &fill);

//===----------------------------------------------------------------------===//
// Reductions, scans and products
//===----------------------------------------------------------------------===//

/// `kind` is `Add`, `Mul`, `Minimum` or `Maximum`. No `axes` means all.
Tile reduce(Builder &b, Binary kind, const Operand &x, const std::optional<Shape> &axes,
            bool keepDims, const Numerics &numerics = {});
/// The first position of the `Minimum` or `Maximum`.
Tile argReduce(Builder &b, Binary kind, const Operand &x, std::optional<int64_t> axis,
               bool keepDims, bool propagateNaN);
Tile scan(Builder &b, Binary kind, const Tile &x, int64_t axis, bool reverse,
          const Numerics &numerics = {});

/// These end a combiner, which gave `combined`.
std::vector<Tile> endReduce(Builder &b, const Operands &combined,
                            const Operands &identities, int64_t axis, bool keepDims);
std::vector<Tile> endScan(Builder &b, const Operands &combined,
                          const Operands &identities, int64_t axis, bool reverse);

/// `x @ y + acc`, in the type of `acc`.
Tile mma(Builder &b, const Tile &x, const Tile &y, const Tile &acc);
Tile matmul(Builder &b, const Tile &x, const Tile &y);

//===----------------------------------------------------------------------===//
// Memory
//===----------------------------------------------------------------------===//

enum class Order : uint8_t { Weak, Relaxed, Acquire, Release, AcquireRelease };
enum class Scope : uint8_t { None, Block, Device, System };

struct Ordering {
  Order order = Order::Weak;
  Scope scope = Scope::None;
};

/// Loose where the array's type fixes it.
Operand getExtent(Builder &b, const Array &array, int64_t axis);
Tile getStride(Builder &b, const Array &array, int64_t axis);
/// The bounds are clamped to the array.
Array sliceArray(Builder &b, const Array &array, int64_t axis, const Operand &start,
                 const Operand &stop);

/// How an array is cut into tiles, and which one is meant.
struct TileAccess {
  Array array;
  Operands index;
  /// For each axis of the tile, that of the array; the same if empty.
  Shape order = {};
  /// The distances between the starts of tiles; the tile's extents if empty.
  Shape steps = {};
  /// If not, the program promises that the tile is inside the array.
  bool checkBounds = true;
  bool allowTma = true;
  Ordering ordering = {};
};

/// With no `padding`, elements past the array's edge are undefined. An empty
/// `shape` reads one element.
Tile load(Builder &b, const TileAccess &access, const Shape &shape,
          const std::optional<Operand> &padding);
void store(Builder &b, const TileAccess &access, const Operand &value);
Tile countTiles(Builder &b, const Array &array, int64_t axis, const Shape &shape,
                const Shape &order);

/// Elements of an array, by one index for each axis.
struct ElementAccess {
  Array array;
  Operands indices;
  std::optional<Operand> mask = std::nullopt;
  bool checkBounds = true;
  /// There is only one index, a distance from the array's first element.
  bool isRaw = false;
  Ordering ordering = {};
};

/// The elements of a tile of `shape`.
ElementAccess getElements(Builder &b, const TileAccess &access, const Shape &shape);

Tile gather(Builder &b, const ElementAccess &access, const Operand &padding);
void scatter(Builder &b, const ElementAccess &access, const Operand &value);

enum class Atomic : uint8_t { Exchange, Add, Min, Max, And, Or, Xor };

/// These return the old values.
Tile atomic(Builder &b, Atomic kind, const ElementAccess &access, const Operand &value);
Tile compareAndSwap(Builder &b, const ElementAccess &access, const Operand &expected,
                    const Operand &desired);

//===----------------------------------------------------------------------===//
// Debugging
//===----------------------------------------------------------------------===//

/// `format` is C's. `%v` suits any type.
void print(Builder &b, std::string_view format, const Operands &values);
void assertTrue(Builder &b, const Operand &condition, const std::string &message);

} // namespace mlir::tile::frontend

#endif // TILE_FRONTEND_OPERATIONS_H
