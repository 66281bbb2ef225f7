//===- Emitter.h - Short forms for building loops and indices ---*- C++ -*-===//

#ifndef TILE_DIALECT_TILECPU_UTILS_EMITTER_H
#define TILE_DIALECT_TILECPU_UTILS_EMITTER_H

#include "tile/Dialect/TileCPU/IR/TileCPU.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Builders.h"

namespace mlir::tile::cpu {

class Emitter;

/// An operand of index arithmetic: a value of type `index`, or a number.
struct Term {
  Term(Value value) : value(value) {}
  Term(int64_t number) : number(number) {}
  Term(int number) : number(number) {}

  Value value;
  int64_t number = 0;
};

/// A value of type `index` with operators, which fold where they can. Division
/// is unsigned; comparisons are signed.
class Index : public Value {
public:
  Index() = default;
  Index(Emitter &emitter, Value value) : Value(value), emitter(&emitter) {}

  Index operator+(Term other) const;
  Index operator-(Term other) const;
  Index operator*(Term other) const;
  Index operator/(Term other) const;
  Index operator%(Term other) const;
  Index min(Term other) const;
  Index max(Term other) const;
  Index ceilDiv(Term other) const { return (*this + other - 1) / other; }
  Index roundUp(Term other) const { return ceilDiv(other) * other; }

  Value equals(Term other) const;
  Value isLess(Term other) const;
  Value isAtLeast(Term other) const;
  /// Whether this lies in [0, `limit`), for a limit that is not negative.
  Value isBelow(Term limit) const;

  std::optional<int64_t> getConstant() const;

private:
  template <typename Op>
  Index apply(Term other) const;
  Value compare(arith::CmpIPredicate predicate, Term other) const;

  Emitter *emitter = nullptr;
};

using Values = SmallVector<Value>;

/// A builder with one location and short forms. A null condition or mask
/// stands for true throughout.
class Emitter : public ImplicitLocOpBuilder {
public:
  using ImplicitLocOpBuilder::ImplicitLocOpBuilder;
  /// Builds ahead of `op`, with its location.
  explicit Emitter(Operation *op) : ImplicitLocOpBuilder(op->getLoc(), op) {}

  Index index(Term term);
  /// An integer in every lane of `type`, which may also be a float for zero.
  Value constant(Type type, int64_t number);
  /// An integer of any width as an `index`, by sign extension.
  Index toIndex(Value integer);
  /// Scalar or vector integers in another width, by sign extension.
  Value resize(Value integers, Type element);
  /// The same bits, lane by lane, as another element type.
  Value bitcast(Value lanes, Type element);
  Value splat(Value scalar, int64_t width);
  /// The lanes `first`, `first + 1`, and so on, in the type of `first`.
  Value count(Value first, int64_t width);
  /// A mask of `width` lanes with the first `live` set; null if that is all.
  Value maskFirst(int64_t live, int64_t width);

  Value both(Value first, Value second);
  Value negate(Value condition);
  Index select(Value condition, Term then, Term otherwise);

  Index getAddress(Value pointer);
  Value getPointer(Term address);
  /// `pointer`, advanced by elements of the type that it points to.
  Value advance(Value pointer, Term elements);
  Value alloc(int64_t bytes);
  /// Masked lanes are `fallback`, or zero without one.
  Value load(Type type, Value pointer, Term offset, Value mask = {},
             Value fallback = {});
  Index loadIndex(Value pointer, Term offset);
  void store(Value lanes, Value pointer, Term offset, Value mask = {});

  /// Between a scalar and the `index` that holds it in a launch's slot.
  Index toSlot(Value scalar);
  Value fromSlot(Index slot, Type type);

  /// An `scf.for`, or only its body if that runs exactly once.
  Values loop(Term begin, Term end, Term step, ValueRange initial,
              function_ref<Values(Index, ValueRange)> body);
  void loop(Term begin, Term end, Term step, function_ref<void(Index)> body);
  /// One loop for each extent, the last innermost.
  void loopNest(ArrayRef<int64_t> extents,
                function_ref<void(ArrayRef<Index>)> body);
  /// An `scf.while`. `test` may update the values before it gives its verdict.
  Values loopWhile(ValueRange initial, function_ref<Value(Values &)> test,
                   function_ref<Values(ValueRange)> body);
  void ifThen(Value condition, function_ref<void()> body);
  Value ifElse(Value condition, function_ref<Value()> then,
               function_ref<Value()> otherwise);
};

/// `name` if it is a C identifier, and otherwise an escaped form that starts
/// with a digit. No two names give the same result.
std::string escapeName(StringRef name);

} // namespace mlir::tile::cpu

#endif // TILE_DIALECT_TILECPU_UTILS_EMITTER_H
