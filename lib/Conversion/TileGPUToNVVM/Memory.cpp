//===- Memory.cpp - One instruction's worth of memory ---------------------===//
//
// LLVM has no predicated load or store for this target, and a branch around
// each would keep ptxas from batching them. So those are inline PTX.
//
//===----------------------------------------------------------------------===//

#include "Memory.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::tilegpu;

static constexpr int64_t kWordBytes = 4;

static Type getPackedType(Type stored, int64_t count) {
  return count == 1 ? stored : VectorType::get(count, stored);
}

/// The vector that `parts` are all the elements of, in order, if there is one.
static Value findWhole(ValueRange parts) {
  Value whole;
  for (auto [index, part] : llvm::enumerate(parts)) {
    auto extract = part.getDefiningOp<LLVM::ExtractElementOp>();
    if (!extract || !isConstantIntValue(extract.getPosition(), index) ||
        (whole && extract.getVector() != whole))
      return nullptr;
    whole = extract.getVector();
  }
  return cast<VectorType>(whole.getType()).getNumElements() == std::ssize(parts)
             ? whole
             : nullptr;
}

/// `parts`, all of one LLVM type, as a vector; a single part as it is.
static Value join(Emitter &emitter, ValueRange parts) {
  if (parts.size() == 1)
    return parts.front();
  if (Value whole = findWhole(parts))
    return whole;
  Value vector = LLVM::PoisonOp::create(
      emitter, getPackedType(parts.front().getType(), parts.size()));
  for (auto [index, part] : llvm::enumerate(parts))
    vector = LLVM::InsertElementOp::create(emitter, vector, part,
                                           emitter.i32(index));
  return vector;
}

Values tilegpu::split(Emitter &emitter, Value packed) {
  auto type = dyn_cast<VectorType>(packed.getType());
  if (!type)
    return {packed};
  Values parts;
  for (int64_t index : llvm::seq(type.getNumElements()))
    parts.push_back(
        LLVM::ExtractElementOp::create(emitter, packed, emitter.i32(index)));
  return parts;
}

Value tilegpu::pack(Emitter &emitter, ValueRange elements) {
  return join(emitter, llvm::map_to_vector(elements, [&](Value element) {
                return emitter.toStorage(element);
              }));
}

namespace {
/// The shape of one load or store.
struct Transfer {
  Transfer(Value address, Type element, int64_t count)
      : packed(getPackedType(getStorageType(element), count)),
        bytes(count * getStorageType(element).getIntOrFloatBitWidth() / 8),
        words(llvm::divideCeilSigned(bytes, kWordBytes)),
        isShared(
            cast<LLVM::LLVMPointerType>(address.getType()).getAddressSpace() ==
            kSharedSpace) {}

  /// The type whose parts are the instruction's registers.
  Type getWordsType() const {
    return getPackedType(
        IntegerType::get(packed.getContext(), 8 * std::min(bytes, kWordBytes)),
        words);
  }

  /// Whether each element fills a register by itself.
  bool isInWords() const {
    return getElementTypeOrSelf(packed).getIntOrFloatBitWidth() ==
           8 * kWordBytes;
  }

  Values toWords(Emitter &emitter, ValueRange elements) const {
    if (isInWords())
      return elements;
    Value bits = emitter.reinterpret(pack(emitter, elements), getWordsType());
    // PTX has no register of one byte.
    return split(emitter, bytes == 1 ? emitter.wrap(bits).to(16) : bits);
  }

  Values fromWords(Emitter &emitter, ValueRange parts) const {
    if (isInWords())
      return parts;
    Value bits = join(emitter, parts);
    return split(emitter,
                 emitter.reinterpret(
                     bytes == 1 ? emitter.wrap(bits).to(8) : bits, packed));
  }

  StringRef getSpace() const { return isShared ? "shared" : "global"; }

  std::string getSuffix() const {
    return words > 1 ? llvm::formatv("v{0}.b32", words).str()
                     : llvm::formatv("b{0}", 8 * bytes).str();
  }

  /// The first operands, as the instruction's data.
  std::string listWords() const {
    return words == 1 ? "$0" : words == 2 ? "{$0, $1}" : "{$0, $1, $2, $3}";
  }

  Type packed;
  int64_t bytes, words;
  bool isShared;
};
} // namespace

static Values select(ValueRange registers, ArrayRef<int64_t> indices) {
  return llvm::map_to_vector<6>(
      indices, [&](int64_t index) { return registers[index]; });
}

void tilegpu::loadVector(Emitter &emitter, Value address, Value predicate,
                         Values &registers, ArrayRef<int64_t> indices,
                         bool isInvariant) {
  Type element = registers[indices.front()].getType();
  Transfer transfer(address, element, indices.size());
  Values loaded;
  if (predicate) {
    std::string text = llvm::formatv(
        "@${0} ld.{1}{2}.{3} {4}, [${5}];", 2 * transfer.words + 1,
        transfer.getSpace(), isInvariant ? ".nc" : "", transfer.getSuffix(),
        transfer.listWords(), 2 * transfer.words);
    Values kept = transfer.toWords(emitter, select(registers, indices));
    loaded = transfer.fromWords(
        emitter, emitter.assemble(text, kept, {address, predicate}));
  } else {
    loaded = split(emitter,
                   LLVM::LoadOp::create(emitter, transfer.packed, address,
                                        transfer.bytes,
                                        /*isVolatile=*/false,
                                        /*isNonTemporal=*/false, isInvariant));
  }
  for (auto [index, stored] : llvm::zip_equal(indices, loaded))
    registers[index] = emitter.fromStorage(stored, element);
}

void tilegpu::storeVector(Emitter &emitter, Value address, Value predicate,
                          ValueRange registers, ArrayRef<int64_t> indices,
                          bool isRelaxed) {
  Transfer transfer(address, registers[indices.front()].getType(),
                    indices.size());
  Values elements = select(registers, indices);
  // LLVM has no relaxed store of a vector.
  if (!predicate && isRelaxed && indices.size() > 1)
    predicate = arith::ConstantIntOp::create(emitter, true, /*width=*/1);
  if (!predicate) {
    auto store = LLVM::StoreOp::create(emitter, pack(emitter, elements),
                                       address, transfer.bytes);
    if (isRelaxed) {
      store.setOrdering(LLVM::AtomicOrdering::monotonic);
      store.setSyncscope("block");
    }
    return;
  }
  Values operands = transfer.toWords(emitter, elements);
  operands.append({address, predicate});
  emitter.assemble(
      llvm::formatv("@${0} st{1}.{2}.{3} [${4}], {5};", transfer.words + 1,
                    isRelaxed ? ".relaxed.cta" : "", transfer.getSpace(),
                    transfer.getSuffix(), transfer.words, transfer.listWords())
          .str(),
      /*tied=*/{}, operands);
}

Value tilegpu::getOperandWord(Emitter &emitter, const Registers &registers,
                              ValueRange operand, int64_t row, int64_t depth) {
  int64_t count = kWordBytes / getStorageBytes(operand.front().getType());
  return emitter.reinterpret(
      pack(emitter, operand.slice(registers.getIndex({row, depth}), count)),
      emitter.getI32Type());
}
