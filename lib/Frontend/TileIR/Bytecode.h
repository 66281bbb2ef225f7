//===- Bytecode.h - A Tile IR file, decoded ---------------------*- C++ -*-===//
//
// The reader checks the encoding, and that every reference to a table is in
// range. What the operations mean, and whether their types fit, is left to the
// importer.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_FRONTEND_TILEIR_BYTECODE_H
#define TILE_LIB_FRONTEND_TILEIR_BYTECODE_H

#include "tile/Frontend/TileIR.h"

#include "mlir/Support/LLVM.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"

namespace mlir::tile::tileir {

/// The same limit as that of `tile-check-program`.
inline constexpr unsigned kMaxNesting = 256;

/// These have the values of their tags.
enum class TypeKind : uint8_t {
  I1,
  I8,
  I16,
  I32,
  I64,
  F16,
  BF16,
  F32,
  TF32,
  F64,
  F8E4M3FN,
  F8E5M2,
  Pointer,
  Tile,
  TensorView,
  PartitionView,
  Function,
  Token,
  F8E8M0FNU,
  F4E2M1FN,
  GatherScatterView,
  StridedView,
  I4,
  F8E5M3FNU = 130,
};

enum class Padding : uint8_t {
  Zero,
  NegativeZero,
  NaN,
  Infinity,
  NegativeInfinity
};

struct TypeInfo {
  /// An extent or a stride of a tensor view that an operand gives.
  static constexpr int64_t kDynamic = INT64_MIN;

  TypeKind kind = TypeKind::Token;
  /// What a pointer, tile or tensor view holds, or the tensor view that another
  /// view cuts into tiles.
  const TypeInfo *inner = nullptr;
  frontend::Shape shape;
  /// A tensor view's strides, or the distances between a strided view's tiles.
  frontend::Shape strides;
  /// For each axis of a view's tile, that of the tensor view.
  frontend::Shape order;
  uint64_t sparseAxis = 0;
  std::optional<Padding> padding;
  std::vector<const TypeInfo *> parameters;
};

/// The kinds that the importer has no use for are skipped over.
struct AttributeInfo {
  enum Kind : uint8_t { Other, Number, DivisibleBy, Bounded };

  Kind kind = Other;
  /// A number's bits, or a divisor.
  uint64_t bits = 0;
  std::optional<int64_t> least, most;
};

enum class Opcode : uint8_t {
#define TILEIR_OP(name, opcode, mnemonic, fields) name = (opcode),
#include "Operations.def"
};

StringRef getMnemonic(Opcode opcode);

/// A place in the source, or a call that one place was inlined at.
struct Place {
  StringRef file;
  unsigned line = 0, column = 0;
  /// Numbers of other places, or 0.
  uint64_t callee = 0, caller = 0;
};

struct Instruction;

struct Body {
  std::vector<const TypeInfo *> arguments;
  std::vector<Instruction> instructions;
};

/// Each list has an entry for each field of its kind, there or not.
struct Instruction {
  bool hasFlag(unsigned bit) const { return flags >> bit & 1; }

  Opcode opcode;
  size_t offset = 0;
  uint64_t place = 0, flags = 0;
  SmallVector<const TypeInfo *, 1> results;
  /// The numbers of values. A region's values are forgotten at its end.
  SmallVector<SmallVector<uint64_t, 1>, 2> operands;
  SmallVector<std::optional<uint64_t>, 1> numbers;
  /// A string, or a constant's bytes.
  StringRef text;
  /// The integers or truths of a list.
  frontend::Shape list;
  std::vector<AttributeInfo> attributes;
  std::vector<Body> regions;
};

struct Function {
  StringRef name;
  bool isEntry = false;
  size_t offset = 0;
  uint64_t place = 0;
  ArrayRef<const TypeInfo *> parameters;
  Body body;
};

/// It refers to the bytes that it was read from.
struct Bytecode {
  /// Throws `ImportError`.
  explicit Bytecode(StringRef bytes);
  Bytecode(const Bytecode &) = delete;

  /// A place, then the calls that led to it.
  std::vector<frontend::SourcePosition> getPositions(uint64_t place) const;

  /// The N of version 13.N.
  unsigned version = 0;
  std::vector<TypeInfo> types;
  /// The first stands for an unknown place.
  std::vector<Place> places;
  std::vector<Function> functions;
};

} // namespace mlir::tile::tileir

#endif // TILE_LIB_FRONTEND_TILEIR_BYTECODE_H
