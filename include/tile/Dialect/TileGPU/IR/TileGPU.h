//===- TileGPU.h - The tilegpu dialect --------------------------*- C++ -*-===//

#ifndef TILE_DIALECT_TILEGPU_IR_TILEGPU_H
#define TILE_DIALECT_TILEGPU_IR_TILEGPU_H

#include "tile/Dialect/Tile/IR/Tile.h"
#include "tile/Dialect/TileGPU/Layout/BufferLayout.h"
#include "tile/Dialect/TileGPU/Layout/Layout.h"

#include "mlir/IR/TensorEncoding.h"

#include "tile/Dialect/TileGPU/IR/TileGPUDialect.h.inc"
#include "tile/Dialect/TileGPU/IR/TileGPUEnums.h.inc"

#define GET_TYPEDEF_CLASSES
#include "tile/Dialect/TileGPU/IR/TileGPUTypes.h.inc"

#define GET_ATTRDEF_CLASSES
#include "tile/Dialect/TileGPU/IR/TileGPUAttrs.h.inc"

namespace mlir::tile::tilegpu {

/// A matrix inside a view, one element thick along the view's other axes.
struct ViewMatrix {
  TypedValue<ViewType> view;
  SmallVector<Value> offsets;
  int64_t rowAxis;
  int64_t columnAxis;

  /// The extents, on all the view's axes, of so many rows and columns.
  Coordinate getShapeInView(ArrayRef<int64_t> shape) const {
    Coordinate extents(offsets.size(), 1);
    extents[rowAxis] = shape[0];
    extents[columnAxis] = shape[1];
    return extents;
  }
};

/// An operand of a product, as it lies in its buffer.
struct Factor {
  /// An operand in registers counts as a buffer of its shape.
  static Factor of(Value operand, int64_t depthAxis);

  BufferType type;
  /// The axis of the buffer that is summed over.
  int64_t depthAxis;

  int64_t getDepth() const { return type.getShape()[depthAxis]; }
  /// M for the left operand, N for the right.
  int64_t getBreadth() const { return type.getShape()[1 - depthAxis]; }
};

/// Says why wgmma cannot multiply M x K by K x N `element`s and sum them in
/// `accumulator`, if it cannot.
std::optional<std::string> findWgmmaObstacle(int64_t m, int64_t n, int64_t k,
                                             Type element, Type accumulator);

/// The storage float that a product's operands are in.
Type getFormatType(MLIRContext *context, Format format);

/// As `findWgmmaObstacle` for mma.sync, which takes any M and N.
std::optional<std::string> findMmaObstacle(int64_t k, Type element,
                                           Type accumulator);

/// Marks the matrix products.
template <typename Op>
struct IsProduct : OpTrait::TraitBase<Op, IsProduct> {};

/// Whether `op` is a product that takes its left operand from registers.
bool holdsOperand(Operation *op);
/// Whether there is such a product in `scope`.
bool holdsAnyOperand(Operation *scope);

/// Whether `type` is a tile with a layout.
bool hasLayout(Type type);
const Layout &getLayout(Type tile);
RankedTensorType withLayout(Type tile, const Layout &layout);
Registers getRegisters(Type tile);

/// The warps that carry out an operation together.
struct Team {
  int64_t firstWarp = 0;
  /// Zero until they are chosen.
  int64_t warps = 0;
  /// The hardware barrier at which they meet.
  int64_t barrier = 0;
  /// Whether only the first thread works.
  bool single = false;

  bool operator==(const Team &) const = default;
};

/// The team of `op`, which is a kernel, a role, or nested in one.
Team getTeam(Operation *op);

/// The registers that each thread of a CUDA block of `warps` starts with, if
/// the block has an SM to itself.
int64_t getRegistersAtLaunch(int64_t warps);

/// The number in the attribute that `Helper` manages, if `op` has it.
template <typename Helper>
std::optional<int64_t> getNumber(Operation *op) {
  IntegerAttr attr = Helper(op->getContext()).getAttr(op);
  return attr ? std::optional(attr.getInt()) : std::nullopt;
}

template <typename Helper>
void setNumber(Operation *op, int64_t number) {
  MLIRContext *context = op->getContext();
  Helper(context).setAttr(
      op, IntegerAttr::get(IntegerType::get(context, 64), number));
}

using WarpsAttr = TileGPUDialect::WarpsAttrHelper;
using SlotsAttr = TileGPUDialect::SlotsAttrHelper;
using ClusterAttr = TileGPUDialect::ClusterAttrHelper;
using SharedBytesAttr = TileGPUDialect::SharedBytesAttrHelper;
using OffsetAttr = TileGPUDialect::OffsetAttrHelper;
using ScratchBytesAttr = TileGPUDialect::ScratchBytesAttrHelper;

} // namespace mlir::tile::tilegpu

#define GET_OP_CLASSES
#include "tile/Dialect/TileGPU/IR/TileGPUOps.h.inc"

#endif // TILE_DIALECT_TILEGPU_IR_TILEGPU_H
