//===- Memory.cpp - One instruction's worth of memory ---------------------===//
//
// LLVM has no predicated load or store for this target, and a branch around
// each would keep ptxas from batching them. So those are inline PTX.
//
//===----------------------------------------------------------------------===//

#include "Memory.h"

#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::tilegpu;

static constexpr int64_t kWordBytes = 4;

static Type getPackedType(Type stored, int64_t count) {
  return count == 1 ? stored : VectorType::get(count, stored);
}

/// `parts`, all of one LLVM type, as a vector; a single part as it is.
static Value join(Emitter &emitter, ValueRange parts) {
  if (parts.size() == 1)
    return parts.front();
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

  Values toWords(Emitter &emitter, Value value) const {
    Value bits = emitter.reinterpret(value, getWordsType());
    // PTX has no register of one byte.
    return split(emitter, bytes == 1 ? emitter.wrap(bits).to(16) : bits);
  }

  Value fromWords(Emitter &emitter, ValueRange parts) const {
    Value bits = join(emitter, parts);
    return emitter.reinterpret(bytes == 1 ? emitter.wrap(bits).to(8) : bits,
                               packed);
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

static Value packSome(Emitter &emitter, ValueRange registers,
                      ArrayRef<int64_t> indices) {
  return pack(emitter, llvm::map_to_vector(indices, [&](int64_t index) {
                return registers[index];
              }));
}

void tilegpu::loadVector(Emitter &emitter, Value address, Value predicate,
                         Values &registers, ArrayRef<int64_t> indices,
                         bool isInvariant) {
  Type element = registers[indices.front()].getType();
  Transfer transfer(address, element, indices.size());
  Value packed;
  if (predicate) {
    std::string text = llvm::formatv(
        "@${0} ld.{1}{2}.{3} {4}, [${5}];", 2 * transfer.words + 1,
        transfer.getSpace(), isInvariant ? ".nc" : "", transfer.getSuffix(),
        transfer.listWords(), 2 * transfer.words);
    Values kept =
        transfer.toWords(emitter, packSome(emitter, registers, indices));
    packed = transfer.fromWords(
        emitter, emitter.assemble(text, kept, {address, predicate}));
  } else {
    packed = LLVM::LoadOp::create(
        emitter, transfer.packed, address, transfer.bytes,
        /*isVolatile=*/false, /*isNonTemporal=*/false, isInvariant);
  }
  for (auto [index, stored] : llvm::zip_equal(indices, split(emitter, packed)))
    registers[index] = emitter.fromStorage(stored, element);
}

void tilegpu::storeVector(Emitter &emitter, Value address, Value predicate,
                          ValueRange registers, ArrayRef<int64_t> indices,
                          bool isRelaxed) {
  Transfer transfer(address, registers[indices.front()].getType(),
                    indices.size());
  Value packed = packSome(emitter, registers, indices);
  if (!predicate) {
    auto store =
        LLVM::StoreOp::create(emitter, packed, address, transfer.bytes);
    if (isRelaxed) {
      store.setOrdering(LLVM::AtomicOrdering::monotonic);
      store.setSyncscope("block");
    }
    return;
  }
  Values operands = transfer.toWords(emitter, packed);
  operands.append({address, predicate});
  emitter.assemble(
      llvm::formatv("@${0} st{1}.{2}.{3} [${4}], {5};", transfer.words + 1,
                    isRelaxed ? ".relaxed.cta" : "", transfer.getSpace(),
                    transfer.getSuffix(), transfer.words, transfer.listWords())
          .str(),
      /*tied=*/{}, operands);
}
