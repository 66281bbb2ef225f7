//===- Emitter.h - Writing one thread's program -----------------*- C++ -*-===//
//
// A *predicate* here is an `i1`, or null where it is known to be true.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_CONVERSION_TILEGPUTONVVM_EMITTER_H
#define TILE_LIB_CONVERSION_TILEGPUTONVVM_EMITTER_H

#include "Frame.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"

namespace mlir::tile::tilegpu {

/// What one thread holds of a value: a tile's registers, a scalar, or the parts
/// of a view or ring.
using Values = SmallVector<Value>;

class Emitter;

/// An integer in the IR, so that address arithmetic reads as arithmetic. It
/// wraps; division and right shifts are unsigned, and comparisons are signed.
class Int {
public:
  /// Another `Int` of the same type, or a number.
  struct Operand {
    Operand(const Int &other) : value(other.value) {} // NOLINT: implicit.
    Operand(int64_t number) : number(number) {}       // NOLINT: implicit.
    Value value;
    int64_t number = 0;
  };

  Int(Emitter &emitter, Value value) : emitter(&emitter), value(value) {}
  operator Value() const { return value; } // NOLINT: implicit.

  Int operator+(Operand rhs) const { return apply<arith::AddIOp>(rhs); }
  Int operator-(Operand rhs) const { return apply<arith::SubIOp>(rhs); }
  Int operator*(Operand rhs) const { return apply<arith::MulIOp>(rhs); }
  Int operator/(Operand rhs) const { return apply<arith::DivUIOp>(rhs); }
  Int operator%(Operand rhs) const { return apply<arith::RemUIOp>(rhs); }
  Int operator&(Operand rhs) const { return apply<arith::AndIOp>(rhs); }
  Int operator|(Operand rhs) const { return apply<arith::OrIOp>(rhs); }
  Int operator^(Operand rhs) const { return apply<arith::XOrIOp>(rhs); }
  Int operator>>(Operand rhs) const { return apply<arith::ShRUIOp>(rhs); }
  Int clamp(int64_t least, int64_t most) const {
    return apply<arith::MinSIOp>(most).apply<arith::MaxSIOp>(least);
  }

  Value operator<(Operand rhs) const {
    return is(arith::CmpIPredicate::slt, rhs);
  }
  Value operator>(Operand rhs) const {
    return is(arith::CmpIPredicate::sgt, rhs);
  }
  Value operator<=(Operand rhs) const {
    return is(arith::CmpIPredicate::sle, rhs);
  }
  Value operator>=(Operand rhs) const {
    return is(arith::CmpIPredicate::sge, rhs);
  }
  Value equals(Operand rhs) const { return is(arith::CmpIPredicate::eq, rhs); }
  Value is(arith::CmpIPredicate predicate, Operand rhs) const;

  /// The same signed number in another width, or as any integer or index type.
  Int to(unsigned bits) const;
  Int to(Type type) const;

private:
  template <typename Op>
  Int apply(Operand rhs) const;
  Value materialize(Operand operand) const;

  Emitter *emitter;
  Value value;
};

/// Builds the code that stands for one operation of a kernel.
class Emitter : public ImplicitLocOpBuilder {
public:
  Emitter(const Frame &frame, Operation *op, const OpBuilder &builder)
      : ImplicitLocOpBuilder(op->getLoc(), builder), frame(frame), op(op) {}

  /// For what a role, or a kernel without any, does last.
  static Emitter atEndOf(const Frame &frame, Operation *team);

  const Frame &frame;

  Int wrap(Value value) { return {*this, value}; }
  Int i32(int64_t number);
  /// Zero, or a null pointer.
  Value zero(Type type);

  /// The numbers of this thread and of its warp within the team.
  Int getThread();
  Int getWarp();
  /// True in one thread of the team.
  Value isLeader();

  /// This CUDA block's number, and how many there are.
  Int getBlock();
  Int countBlocks();
  /// The blocks in the cluster: one, or a pair.
  Int getClusterSize();

  Value both(Value first, Value second);
  Value select(Value predicate, Value chosen, Value otherwise);
  void when(Value predicate, function_ref<void()> emitBody);

  void syncTeam();
  void syncWarp();
  /// Waits for every thread of the cluster that has not ended.
  void syncCluster();
  /// Orders this thread's accesses to shared memory against TMA's and wgmma's.
  void fenceAsync();
  /// The `value` of another lane, which `kind` and `lane` name.
  Value shuffle(Value value, NVVM::ShflKind kind, Value lane);

  /// Between an element and the form that it takes in memory.
  Value toStorage(Value element);
  Value fromStorage(Value stored, Type element);
  /// The same bits as another scalar or vector type.
  Value reinterpret(Value value, Type type);

  Value roundToTf32(Value number);

  Value advance(Value pointer, Int bytes);
  Value getSharedAddress(Int offset) { return advance(frame.shared, offset); }

  Value callLibrary(StringRef name, Type result, ValueRange arguments);
  /// The generic address of a C string.
  Value getString(const std::string &text);

  /// Inline PTX that reads and writes `tied` as `$0`, `$1`, ..., and returns
  /// their new values. `inputs` are numbered from twice their count.
  Values assemble(StringRef text, ValueRange tied, ValueRange inputs = {});
  /// The same for `results` that it only writes. `inputs` are numbered after
  /// them.
  Values assembleFresh(StringRef text, TypeRange results, ValueRange inputs);

private:
  Values assemble(StringRef text, TypeRange results, ValueRange tied,
                  ValueRange inputs);

  Operation *op;
};

template <typename Op>
Int Int::apply(Operand rhs) const {
  return {*emitter, emitter->createOrFold<Op>(value, materialize(rhs))};
}

/// The type in which an element lies in memory.
Type getStorageType(Type element);

/// The type of a register that holds an element of `type`, a scalar or a tile.
Type getRegisterType(Type type);

/// Where the running thread sits in a tile.
class Seat {
public:
  Seat(Emitter &emitter, const Layout &layout, ArrayRef<int64_t> shape);
  /// For a tile with a layout, or a scalar.
  Seat(Emitter &emitter, Type type);

  const Layout &getLayout() const { return layout; }
  ArrayRef<int64_t> getShape() const { return shape; }
  const Registers &getRegisters() const { return registers; }

  /// The coordinates of the thread's first element.
  ArrayRef<Int> getOrigin() const { return origin; }
  /// The sum of those coordinates times `strides`.
  Int getLinearOrigin(ArrayRef<int64_t> strides) const;
  /// The predicate that the register at `offset` is not padding.
  Value holds(ArrayRef<int64_t> offset) const;
  /// The same, as far as `axis` decides it.
  Value holds(int64_t axis, int64_t offset) const;
  /// The predicate that picks one among the threads with the same elements.
  Value isFirstCopy() const { return firstCopy; }

private:
  Emitter &emitter;
  Layout layout;
  Coordinate shape;
  Registers registers;
  SmallVector<Int, 2> origin;
  Value firstCopy;
};

/// The position along each of `rank` axes that `digits` give to `number`, and
/// after them a value that is zero if all the copy digits are.
SmallVector<Int, 3> splitDigits(Emitter &emitter, Int number,
                                ArrayRef<Digit> digits, int64_t rank);

} // namespace mlir::tile::tilegpu

#endif // TILE_LIB_CONVERSION_TILEGPUTONVVM_EMITTER_H
