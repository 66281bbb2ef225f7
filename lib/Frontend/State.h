//===- State.h - The IR behind a builder ------------------------*- C++ -*-===//

#ifndef TILE_LIB_FRONTEND_STATE_H
#define TILE_LIB_FRONTEND_STATE_H

#include "tile/Dialect/Tile/IR/Tile.h"
#include "tile/Frontend/Operations.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/OwningOpRef.h"
#include "llvm/Support/FormatVariadic.h"

namespace llvm {
template <>
struct format_provider<mlir::tile::frontend::DType> {
  static void format(const mlir::tile::frontend::DType &dtype, raw_ostream &os,
                     StringRef) {
    os << mlir::tile::frontend::getName(dtype);
  }
};

/// As Python prints a tuple.
template <>
struct format_provider<mlir::tile::frontend::Shape> {
  static void format(const mlir::tile::frontend::Shape &shape, raw_ostream &os,
                     StringRef) {
    os << '(';
    interleaveComma(shape, os);
    os << (shape.size() == 1 ? ",)" : ")");
  }
};
} // namespace llvm

namespace mlir::tile::frontend {

template <typename... Args>
[[noreturn]] void fail(Error::Kind kind, const char *format,
                       const Args &...args) {
  throw Error(kind, llvm::formatv(format, args...));
}
template <typename... Args>
[[noreturn]] void typeError(const char *format, const Args &...args) {
  fail(Error::Kind::Type, format, args...);
}
template <typename... Args>
[[noreturn]] void valueError(const char *format, const Args &...args) {
  fail(Error::Kind::Value, format, args...);
}

/// A block that is being filled, before the operation that will hold it exists.
struct Body {
  enum Kind : uint8_t { Arm, For, Condition, While, Combiner, Critical, Pardo };

  Kind kind;
  Block *block;
  /// What a loop starts from, or a combiner's inputs.
  Variables inputs = {};
  /// A counted loop's first, last and step.
  SmallVector<Value, 3> bounds = {};
  /// A while loop's finished condition.
  Block *condition = nullptr;
  /// A critical section's lock, and whom it keeps out.
  Value lock = {};
  MemoryScope scope = {};
};

struct KernelBuilder::State {
  State();
  ~State();

  /// Throws unless the value may be used here.
  Value get(const Handle &handle) const;
  Value get(const Tile &tile) const { return get(tile.handle); }
  Value get(const Variable &variable) const;
  bool isVisible(const Handle &handle) const;

  Tile wrap(Value value, DType dtype) const;
  /// `value`, which has the type of `model`.
  Variable wrapLike(Value value, const Variable &model) const;
  Type getType(DType dtype, ArrayRef<int64_t> shape = {});
  ViewType getViewType(DType dtype, const Shape &shape);

  /// Creates or folds an operation with one result, which holds `dtype`.
  template <typename Op, typename... Args>
  Tile make(DType dtype, Args &&...args) {
    return wrap(ir.createOrFold<Op>(std::forward<Args>(args)...), dtype);
  }

  Value index(int64_t number);
  /// An integer scalar as an `index`. `what` names it in an error.
  Value toIndex(const Operand &x, StringRef what);
  /// The same times `step`, where a product too far out stays far out.
  Value scaleIndex(const Operand &x, int64_t step, StringRef what);
  /// An `index` that is known to fit `dtype`.
  Tile fromIndex(Value value, DType dtype);

  void beginKernel(const std::string &name);
  void endKernel();
  Value addParameter(const std::string &name, Type type);

  /// For a spawn or a launch.
  SmallVector<Value> getGrid(const Operands &grid);
  SmallVector<Value> getArguments(const Variables &arguments) const;

  /// A program is built as a kernel, until it ends.
  void turnIntoProgram();
  /// In a program, an array or parts of the type of `model`.
  Value makeEmptyLike(const Array &model);

  Body &open(Body::Kind kind, TypeRange arguments);
  void resume(Body body);
  Body close(Body::Kind kind);
  /// Throws inside a critical section.
  void checkMayWait(StringRef what) const;

  MLIRContext context;
  ImplicitLocOpBuilder ir;
  OwningOpRef<ModuleOp> module;
  KernelOp kernel;
  /// Set while a program is being built.
  std::optional<bool> programHasPeers;
  uint64_t serial = 0;
  KernelBuilder *builder = nullptr;

  SmallVector<Body> bodies;
  SmallVector<Block *> arms;
  /// Owns the blocks that no operation does, so that every handle stays valid.
  Region looseBlocks;
  /// The `index` that an integer came from, so that analyses see through it.
  DenseMap<Value, Value> indices;
};

using State = KernelBuilder::State;

inline const Tile *asTile(const Operand &x) { return std::get_if<Tile>(&x); }
/// The type that `toTile` gives.
DType getDType(const Operand &x);
Shape getShape(const Operand &x);
/// The value of an integer that is loose or known.
std::optional<int64_t> getKnownInteger(KernelBuilder &b, const Operand &x);

/// The type in which two operands are combined.
DType getCommonType(const Operand &x, const Operand &y);
Shape getCommonShape(const Shape &first, const Shape &second);
/// `x` cast implicitly, and broadcast.
Tile conform(KernelBuilder &b, const Operand &x, DType dtype,
             const Shape &shape);

/// Checks the extents, the rank and the size of a tile.
void checkShape(const Shape &shape);
int64_t normalizeAxis(int64_t axis, size_t rank);
/// Checks that `axes` names each of `rank` axes once.
Shape normalizePermutation(Shape axes, size_t rank);

/// The positions along `axis` of a tile of `shape`, which it broadcasts to.
Tile getPositions(KernelBuilder &b, const Shape &shape, size_t axis,
                  DType dtype);

/// `nearest` rounded by `rounding` instead, given the sign of what it lacks.
Tile redirect(KernelBuilder &b, const Tile &nearest, const Tile &error,
              Rounding rounding);

} // namespace mlir::tile::frontend

#endif // TILE_LIB_FRONTEND_STATE_H
