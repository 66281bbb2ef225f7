//===- Atomics.cpp - Atomic accesses to global memory ---------------------===//
//
// One thread accesses each element. The barriers that tilegpu-insert-barriers
// puts around an acquire or a release extend its order to the whole block.
//
//===----------------------------------------------------------------------===//

#include "Lowerings.h"
#include "Memory.h"
#include "tile/Dialect/Tile/IR/Scalars.h"
#include "tile/Dialect/TileGPU/Utils/Rearrangement.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::tilegpu;
using llvm::formatv;

namespace {
/// The access to one element, made where `predicate` holds.
class ElementAccess {
public:
  ElementAccess(Emitter &emitter, AtomicAccess op, Value address,
                Value predicate)
      : emitter(emitter), op(op), address(address),
        predicate(predicate ? predicate
                            : arith::ConstantIntOp::create(emitter, 1, 1)),
        element(
            getElementTypeOrSelf(getPointeeType(op.getPointers().getType()))),
        bits(8 * getStorageBytes(element)) {}

  Value load() { return fromWord(loadWord(op.getOrder())); }

  void store(Value value) {
    emitter.assemble(
        formatv("@$2 st.{0}.b{1} [$1], $0;", getQualifiers(op.getOrder()), bits)
            .str(),
        /*tied=*/{}, {toWord(value), address, predicate});
  }

  Value compareAndSwap(Value expected, Value desired) {
    return fromWord(runAtom(formatv("cas.b{0}", bits),
                            {toWord(expected), toWord(desired)}));
  }

  Value update(AtomicKind kind, Value value) {
    if (std::optional<std::string> operation = findOperation(kind))
      return fromWord(runAtom(*operation, toWord(value)));
    // A thread that takes no part sees zero both times, and leaves at once.
    Value first = loadWord(MemoryOrder::Relaxed);
    auto loop =
        scf::WhileOp::create(emitter, first.getType(), first, nullptr, nullptr);
    emitter.setInsertionPointToStart(loop.getBeforeBody());
    Value guess = loop.getBeforeArguments().front();
    Value next = toWord(combineFloats(emitter, kind, fromWord(guess), value));
    Value seen = runAtom(formatv("cas.b{0}", bits), {guess, next});
    scf::ConditionOp::create(
        emitter,
        emitter.wrap(seen).is(arith::CmpIPredicate::ne, emitter.wrap(guess)),
        seen);
    emitter.setInsertionPointToStart(loop.getAfterBody());
    scf::YieldOp::create(emitter, loop.getAfterArguments());
    emitter.setInsertionPointAfter(loop);
    return fromWord(loop.getResult(0));
  }

private:
  /// The end of the `atom` instruction for `kind`, if there is one.
  std::optional<std::string> findOperation(AtomicKind kind) const {
    StringRef name = stringifyEnum(kind);
    if (kind == AtomicKind::Exchange)
      return formatv("exch.b{0}", bits);
    if (kind == AtomicKind::Min || kind == AtomicKind::Max)
      return element.isInteger()
                 ? std::optional(formatv("{0}.s{1}", name, bits).str())
                 : std::nullopt;
    if (kind == AtomicKind::UMin || kind == AtomicKind::UMax)
      return formatv("{0}.u{1}", name.drop_front(), bits);
    if (kind != AtomicKind::Add)
      return formatv("{0}.b{1}", name, bits);
    if (element.isBF16() && !emitter.frame.architecture.hasHopperInstructions)
      return std::nullopt;
    if (bits == 16)
      return element.isBF16() ? "add.noftz.bf16" : "add.noftz.f16";
    return formatv("add.{0}{1}", element.isInteger() ? 'u' : 'f', bits);
  }

  std::string getQualifiers(MemoryOrder order) {
    MemoryScope scope = op.getScope();
    return formatv("{0}.{1}.global", stringifyEnum(order),
                   scope == MemoryScope::Block    ? "cta"
                   : scope == MemoryScope::Device ? "gpu"
                                                  : "sys");
  }

  /// PTX has no register of one byte.
  Type getWordType() const {
    return emitter.getIntegerType(std::max(bits, 16u));
  }

  Value toWord(Value value) const {
    return emitter
        .wrap(emitter.reinterpret(emitter.toStorage(value),
                                  emitter.getIntegerType(bits)))
        .to(getWordType());
  }

  Value fromWord(Value word) const {
    return emitter.fromStorage(emitter.reinterpret(emitter.wrap(word).to(bits),
                                                   getStorageType(element)),
                               element);
  }

  Value loadWord(MemoryOrder order) {
    return emitter
        .assemble(
            formatv("@$3 ld.{0}.b{1} $0, [$2];", getQualifiers(order), bits)
                .str(),
            emitter.zero(getWordType()), {address, predicate})
        .front();
  }

  Value runAtom(const std::string &operation, ValueRange words) {
    Values inputs = {address, predicate};
    llvm::append_range(inputs, words);
    std::string text =
        formatv("@$3 atom.{0}.{1} $0, [$2], {2};", getQualifiers(op.getOrder()),
                operation, words.size() == 1 ? "$4" : "$4, $5");
    return emitter.assemble(text, emitter.zero(getWordType()), inputs).front();
  }

  Emitter &emitter;
  AtomicAccess op;
  Value address, predicate;
  Type element;
  unsigned bits;
};
} // namespace

/// Calls `access` for each register, and gives every copy the results.
template <typename Op>
static Values
forEachElement(Op op, Operands<Op> operands, Emitter &emitter,
               function_ref<Value(ElementAccess &, size_t)> access) {
  Seat seat(emitter, op.getPointers().getType());
  Values results;
  for (auto [index, pointer] : llvm::enumerate(operands.getPointers())) {
    Value isActive = emitter.both(
        seat.holds(seat.getRegisters().getOffset(index)), seat.isFirstCopy());
    if (op.getMask())
      isActive = emitter.both(isActive, operands.getMask()[index]);
    ElementAccess element(emitter, op, pointer, isActive);
    results.push_back(access(element, index));
  }
  SmallVector<Exchange, 1> plans = getExchanges(op);
  return plans.empty()
             ? results
             : exchange(emitter, op, plans.front(), ValueRange(results));
}

static Values lowerAtomic(AtomicOp op, Operands<AtomicOp> operands,
                          Emitter &emitter) {
  return forEachElement(
      op, operands, emitter, [&](ElementAccess &element, size_t index) {
        return element.update(op.getKind(), operands.getValues()[index]);
      });
}

static Values lowerAtomicCas(AtomicCasOp op, Operands<AtomicCasOp> operands,
                             Emitter &emitter) {
  return forEachElement(
      op, operands, emitter, [&](ElementAccess &element, size_t index) {
        return element.compareAndSwap(operands.getExpected()[index],
                                      operands.getDesired()[index]);
      });
}

static Values lowerAtomicLoad(AtomicLoadOp op, Operands<AtomicLoadOp> operands,
                              Emitter &emitter) {
  return forEachElement(
      op, operands, emitter,
      [](ElementAccess &element, size_t) { return element.load(); });
}

static void lowerAtomicStore(AtomicStoreOp op, Operands<AtomicStoreOp> operands,
                             Emitter &emitter) {
  forEachElement(op, operands, emitter,
                 [&](ElementAccess &element, size_t index) {
                   element.store(operands.getValues()[index]);
                   return Value();
                 });
}

void tilegpu::addAtomicLowerings(Lowerings &lowerings) {
  lowerings.add(lowerAtomic);
  lowerings.add(lowerAtomicCas);
  lowerings.add(lowerAtomicLoad);
  lowerings.add(lowerAtomicStore);
}
