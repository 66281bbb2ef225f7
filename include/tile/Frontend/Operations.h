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
Tile toTile(KernelBuilder &b, const Operand &x);
/// The number that `x` is known to be, if it is a scalar.
std::optional<Operand> getConstant(KernelBuilder &b, const Tile &x);

Tile astype(KernelBuilder &b, const Operand &x, DType dtype,
            Rounding rounding = Rounding::Nearest);
/// As `astype`, but only where promotion would, or a loose number fits.
Tile castImplicitly(KernelBuilder &b, const Operand &x, DType dtype);
Tile bitcast(KernelBuilder &b, const Operand &x, DType dtype);
Tile packToBytes(KernelBuilder &b, const Operand &x);
Tile unpackFromBytes(KernelBuilder &b, const Tile &bytes, DType dtype);

Tile full(KernelBuilder &b, const Shape &shape, const Operand &value,
          DType dtype);
Tile arange(KernelBuilder &b, int64_t size, DType dtype, const Operand &start,
            const Operand &step);
/// From scalars, in row-major order.
Tile fromElements(KernelBuilder &b, const Shape &shape,
                  const Operands &elements, DType dtype);

Tile blockId(KernelBuilder &b, int64_t axis);
Tile numBlocks(KernelBuilder &b, int64_t axis);
Tile assumeDivisible(KernelBuilder &b, const Operand &x, int64_t divisor);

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
  Negative,
  Abs,
  Invert,
  Floor,
  Ceil,
  Round,
  IsNaN,
  IsInf,
  Exp,
  Exp2,
  Expm1,
  Log,
  Log2,
  Log1p,
  Sqrt,
  Rsqrt,
  Sin,
  Cos,
  Tan,
  Sinh,
  Cosh,
  Tanh,
  Erf,
};

/// Division and remainder are Python's.
enum class Binary : uint8_t {
  Add,
  Sub,
  Mul,
  TrueDiv,
  FloorDiv,
  CeilDiv,
  Mod,
  Pow,
  Atan2,
  Minimum,
  Maximum,
  And,
  Or,
  Xor,
  ShiftLeft,
  ShiftRight,
};

enum class Comparison : uint8_t {
  Equal,
  NotEqual,
  Less,
  LessEqual,
  Greater,
  GreaterEqual,
};

Tile unary(KernelBuilder &b, Unary kind, const Operand &x,
           const Numerics &numerics = {});
Tile binary(KernelBuilder &b, Binary kind, const Operand &x, const Operand &y,
            const Numerics &numerics = {});
Tile compare(KernelBuilder &b, Comparison kind, const Operand &x,
             const Operand &y);
Tile where(KernelBuilder &b, const Operand &condition, const Operand &x,
           const Operand &y);

//===----------------------------------------------------------------------===//
// Shapes
//===----------------------------------------------------------------------===//

/// One extent may be -1.
Tile reshape(KernelBuilder &b, const Operand &x, Shape shape);
Tile expandDims(KernelBuilder &b, const Operand &x, int64_t axis);
Tile broadcastTo(KernelBuilder &b, const Operand &x, const Shape &shape);
Tile permute(KernelBuilder &b, const Operand &x, Shape axes);
Tile swapAxes(KernelBuilder &b, const Tile &x, int64_t first, int64_t second);
Tile concatenate(KernelBuilder &b, const std::vector<Tile> &parts,
                 int64_t axis);

/// Python's slice. Bounds that are not constant must differ by a constant.
struct Interval {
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
using Subscript = std::variant<Operand, Interval, Span, NewAxis, Ellipsis>;
using Subscripts = std::vector<Subscript>;

/// NumPy's `x[subscripts]`. Positions that are not constant are clamped.
Tile subscript(KernelBuilder &b, const Tile &x, const Subscripts &subscripts);
/// A copy of `x` after NumPy's `x[subscripts] = value`, with no tile among
/// them.
Tile update(KernelBuilder &b, const Tile &x, const Subscripts &subscripts,
            const Operand &value);
/// Part number `index` of `x`, cut into parts of `shape`.
Tile extract(KernelBuilder &b, const Tile &x, const Operands &index,
             const Shape &shape);
Tile insert(KernelBuilder &b, const Tile &x, const Operands &index,
            const Operand &value);
/// Moves elements `distance` towards the end. Those that leave come round
/// again, unless there is a `fill`.
Tile roll(KernelBuilder &b, const Tile &x, const Operand &distance,
          int64_t axis, const std::optional<Operand> &fill);

//===----------------------------------------------------------------------===//
// Reductions, scans and products
//===----------------------------------------------------------------------===//

/// `kind` is `Add`, `Mul`, `Minimum` or `Maximum`. No `axes` means all.
Tile reduce(KernelBuilder &b, Binary kind, const Operand &x,
            const std::optional<Shape> &axes, bool keepDims,
            const Numerics &numerics = {});
/// The first position of the `Minimum` or `Maximum`.
Tile argReduce(KernelBuilder &b, Binary kind, const Operand &x,
               std::optional<int64_t> axis, bool keepDims, bool propagateNaN);
Tile scan(KernelBuilder &b, Binary kind, const Tile &x, int64_t axis,
          bool reverse, const Numerics &numerics = {});

/// These end a combiner, which gave `combined`.
std::vector<Tile> endReduce(KernelBuilder &b, const Operands &combined,
                            const Operands &identities, int64_t axis,
                            bool keepDims);
std::vector<Tile> endScan(KernelBuilder &b, const Operands &combined,
                          const Operands &identities, int64_t axis,
                          bool reverse);

/// `x @ y + acc`, in the type of `acc`.
Tile mma(KernelBuilder &b, const Tile &x, const Tile &y, const Tile &acc,
         bool fastSum = false);
Tile matmul(KernelBuilder &b, const Tile &x, const Tile &y);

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
Operand getExtent(KernelBuilder &b, const Array &array, int64_t axis);
Operand getStride(KernelBuilder &b, const Array &array, int64_t axis);
/// The bounds are clamped to the array.
Array sliceArray(KernelBuilder &b, const Array &array, int64_t axis,
                 const Operand &start, const Operand &stop);
/// An array of the type of `model`, for a path on which it is never used.
Array makeStandIn(KernelBuilder &b, const Array &model);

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
Tile load(KernelBuilder &b, const TileAccess &access, const Shape &shape,
          const std::optional<Operand> &padding);
void store(KernelBuilder &b, const TileAccess &access, const Operand &value);
Tile countTiles(KernelBuilder &b, const Array &array, int64_t axis,
                const Shape &shape, const Shape &order);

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
ElementAccess getElements(KernelBuilder &b, const TileAccess &access,
                          const Shape &shape);

Tile gather(KernelBuilder &b, const ElementAccess &access,
            const Operand &padding);
void scatter(KernelBuilder &b, const ElementAccess &access,
             const Operand &value);

enum class Atomic : uint8_t { Exchange, Add, Min, Max, And, Or, Xor };

/// These return the old values.
Tile atomic(KernelBuilder &b, Atomic kind, const ElementAccess &access,
            const Operand &value);
Tile compareAndSwap(KernelBuilder &b, const ElementAccess &access,
                    const Operand &expected, const Operand &desired);

//===----------------------------------------------------------------------===//
// Spawning and synchronising
//===----------------------------------------------------------------------===//

/// `kernelName` is for a later `beginSpawnedKernel`, whose parameters have the
/// types of `arguments`. `grid` has up to three sizes.
void spawn(KernelBuilder &b, const std::string &kernelName,
           const Operands &grid, const Variables &arguments, bool after);

void gridBarrier(KernelBuilder &b);
void clusterBarrier(KernelBuilder &b, int64_t size);

/// Begins a body that holds the one `int32` element that `lock` names.
void beginCritical(KernelBuilder &b, const ElementAccess &lock);

//===----------------------------------------------------------------------===//
// Debugging
//===----------------------------------------------------------------------===//

/// `format` is C's. `%v` suits any type.
void print(KernelBuilder &b, std::string_view format, const Operands &values);
void assertTrue(KernelBuilder &b, const Operand &condition,
                const std::string &message);

} // namespace mlir::tile::frontend

#endif // TILE_FRONTEND_OPERATIONS_H
