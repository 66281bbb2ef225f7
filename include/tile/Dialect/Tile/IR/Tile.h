//===- Tile.h - The tile dialect --------------------------------*- C++ -*-===//

#ifndef TILE_DIALECT_TILE_IR_TILE_H
#define TILE_DIALECT_TILE_IR_TILE_H

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Dialect.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/IR/SymbolTable.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

#include "tile/Dialect/Tile/IR/TileEnums.h.inc"

#define GET_TYPEDEF_CLASSES
#include "tile/Dialect/Tile/IR/TileTypes.h.inc"

#define GET_ATTRDEF_CLASSES
#include "tile/Dialect/Tile/IR/TileAttrs.h.inc"

#include "tile/Dialect/Tile/IR/TileDialect.h.inc"

namespace mlir::tile {

/// Whether `type` is one of the integer or float types that tiles may hold.
bool isNumberType(Type type);

/// Whether `type` is `tf32` or a float of 8 bits, which have no arithmetic.
bool isStorageFloat(Type type);

/// Whether `type` is a tensor of rank 1 or more with static, positive extents
/// whose product fits in 63 bits.
bool hasTileShape(Type type);

/// The extents of a tile; none for a scalar.
ArrayRef<int64_t> getTileShape(Type type);

/// A tile of `shape`, or the scalar `element` if the shape is empty.
Type getTileOrScalarType(ArrayRef<int64_t> shape, Type element);

/// `type`, a scalar or tile, with its elements replaced by `element`.
Type withElementType(Type type, Type element);

/// `i1` in the shape of `type`.
Type getMaskType(Type type);

/// What reading through `pointers`, a scalar or a tile, gives.
Type getPointeeType(Type pointers);

/// The bytes that a number or pointer takes in memory.
int64_t getStorageBytes(Type element);

/// Whether `type` is a pointer, a tile of pointers or a view.
bool refersToMemory(Type type);

/// The name location of a function's argument, or else `arg<number>`.
std::string getArgumentName(BlockArgument argument);

/// Text of a `tile.print`, and the conversion that follows it, if any.
struct FormatPiece {
  /// With `%%` reduced to `%`.
  std::string text;
  /// The flags, width and precision, as written.
  std::string modifiers;
  /// Zero in the last piece, which has no conversion.
  char letter = 0;

  bool takesFloat() const { return StringRef("aAeEfFgG").contains(letter); }
  bool takesSigned() const { return letter == 'd' || letter == 'i'; }
};

/// Splits the format of a `tile.print`; fails at an invalid conversion.
FailureOr<SmallVector<FormatPiece>> parseFormat(StringRef format);

/// The limits of a launch that spawns.
struct SpawnLimits {
  static constexpr int64_t kMost = int64_t(1) << 30;

  /// Those that the attributes of `kernel` set.
  static SpawnLimits of(Operation *kernel);

  int64_t depth = 1 << 16, tasks = 1 << 20;
};

enum class SpawnFailure : uint8_t { BadGrid, TooDeep, TooMany };

/// Whether `op` is a barrier, of the grid or of a cluster.
bool isBarrier(Operation *op);

/// The first barrier that is nested in `scope`, or null.
Operation *findBarrier(Operation *scope);

/// Whether `op` enters or leaves a gate, and whether `scope` holds one that
/// does.
bool isGate(Operation *op);
bool hasGate(Operation *scope);

/// These mark the accesses that begin and end an expanded `tile.critical`.
inline constexpr StringLiteral kLocksAttrName = "tile.locks",
                               kUnlocksAttrName = "tile.unlocks";

/// Whether `op` lies between the two.
bool runsUnderLock(Operation *op);

} // namespace mlir::tile

#include "tile/Dialect/Tile/IR/AtomicInterface.h.inc"

#define GET_OP_CLASSES
#include "tile/Dialect/Tile/IR/TileOps.h.inc"

#endif // TILE_DIALECT_TILE_IR_TILE_H
