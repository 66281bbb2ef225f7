//===- Construct.h - An OpenMP construct, as rules see it -------*- C++ -*-===//

#ifndef TILE_LIB_CONVERSION_OPENMPTORUNTIME_CONSTRUCT_H
#define TILE_LIB_CONVERSION_OPENMPTORUNTIME_CONSTRUCT_H

#include "Symbols.h"

#include "mlir/Dialect/OpenMP/OpenMPDialect.h"

#include <map>
#include <variant>

namespace mlir::tile::openmp {

/// What a `var` names.
struct Variable {
  Value address;
  Type type;
};

/// What `captures` names.
struct CaptureList {};

/// A value of the rule language. Only a `Value` and a `Variable` belong to one
/// function; a symbol stands for its address.
using Datum =
    std::variant<std::monostate, int64_t, std::string, std::nullptr_t, Type,
                 FlatSymbolRefAttr, CaptureList, Value, Variable>;
using Bindings = std::map<std::string, Datum>;

struct ConstructKind {
  StringLiteral name;
  /// What a rule may list, and what it is told in any case, between spaces.
  StringLiteral clauses, properties;
};

inline constexpr ConstructKind kConstructKinds[] = {
    {"parallel", "num_threads if proc_bind",
     "captures capture_count capture_bytes"},
    {"loop", "schedule chunk modifier nowait order", "count"},
    {"reduction", "", ""},
    {"barrier", "", ""},
    {"critical", "name hint", ""},
    {"atomic", "memory_order hint", "bytes native"},
    {"single", "nowait", ""},
    {"master", "filter", ""},
    {"task", "if final untied mergeable priority", "capture_bytes"},
    {"taskwait", "", ""},
};

struct Construct {
  /// Fails, with an error, on an operation that is no construct of ours.
  static FailureOr<Construct> describe(Operation *op);

  /// As "'loop' with chunk, schedule = "static"".
  std::string str() const;

  StringRef name;
  /// All that the operation has, even those that no rule can list.
  Bindings clauses;
};

/// An integer if `value` is a constant one.
Datum toDatum(Value value);

/// The values that a region uses and does not define, and the two forms in
/// which they can reach another function.
class Captures {
public:
  /// Of the variables in `copied`, the region gets its own copies.
  static FailureOr<Captures> find(Region &region, ArrayRef<Value> copied,
                                  Symbols &symbols);

  size_t size() const { return items.size(); }

  /// As one block of memory, with each aligned as a pointer is.
  int64_t getBytes() const { return bytes; }
  void pack(ImplicitLocOpBuilder &builder, Value block) const;
  SmallVector<Value> unpack(ImplicitLocOpBuilder &builder, Value block) const;

  /// As a pointer each, for a call that ends before the caller.
  SmallVector<Value> toArguments(ImplicitLocOpBuilder &builder) const;
  SmallVector<Value> fromArguments(ImplicitLocOpBuilder &builder,
                                   ValueRange arguments) const;

  /// Makes `region` use what `unpack` or `fromArguments` gave.
  void substitute(Region &region, ValueRange received) const;

private:
  struct Item {
    Value value;
    /// Set if the variable's content travels, and not its address.
    LLVM::AllocaOp copied;
    int64_t offset, bytes;
  };

  SmallVector<Item> items;
  int64_t bytes = 0;
  IntegerType word;
};

/// Numbers the iterations of a nest from 0, in 64 bits, with the innermost loop
/// going fastest. Rules then need not know of bounds, steps or `collapse`.
class LoopNest {
public:
  /// Builds the code that counts the iterations.
  static FailureOr<LoopNest> count(ImplicitLocOpBuilder &builder,
                                   omp::LoopNestOp op);

  Value getCount() const { return total; }

  /// Moves the body into a loop over the iterations from `first` up to `end`.
  void run(ImplicitLocOpBuilder &builder, Value first, Value end);

private:
  Value getIndex(ImplicitLocOpBuilder &builder, size_t level, Value iteration);

  omp::LoopNestOp op;
  SmallVector<Value> counts;
  Value total;
};

/// A read, a write or an update of one variable, or a read with one of those.
class AtomicAccess {
public:
  explicit AtomicAccess(Operation *op);

  Type getType() const { return type; }

  /// Whether `buildAtomic` can do it with instructions on one word.
  bool isNative(unsigned wordBits) const;

  /// For use under a lock.
  void buildPlain(ImplicitLocOpBuilder &builder);
  void buildAtomic(ImplicitLocOpBuilder &builder, unsigned alignment,
                   bool isRelaxed);

private:
  Value computeNew(ImplicitLocOpBuilder &builder, Value old);
  void capture(ImplicitLocOpBuilder &builder, Value old, Value updated);

  omp::AtomicReadOp read;
  omp::AtomicWriteOp write;
  omp::AtomicUpdateOp update;
  bool readsOld = true;
  Value address;
  Type type;
};

} // namespace mlir::tile::openmp

#endif // TILE_LIB_CONVERSION_OPENMPTORUNTIME_CONSTRUCT_H
