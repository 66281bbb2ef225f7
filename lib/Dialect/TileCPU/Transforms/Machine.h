//===- Machine.h - What the passes know of a processor ----------*- C++ -*-===//

#ifndef TILE_LIB_DIALECT_TILECPU_TRANSFORMS_MACHINE_H
#define TILE_LIB_DIALECT_TILECPU_TRANSFORMS_MACHINE_H

#include "mlir/Support/LLVM.h"
#include "llvm/ADT/StringExtras.h"

namespace mlir::tile::cpu {

struct Machine {
  /// `features` is LLVM's list, with everything that they imply.
  explicit Machine(StringRef features) {
    auto has = [&](StringRef feature) {
      return llvm::is_contained(llvm::split(features, ','), feature);
    };
    vectorBytes = has("+avx512bw") ? 64 : has("+avx2") ? 32 : 16;
    numRegisters = has("+avx512bw") || has("+neon") ? 32 : 16;
    hasIntegerPairs = hasStreamingStores = has("+sse2");
    hasIntegerQuads = has(vectorBytes == 64 ? "+avx512vnni" : "+avxvnni");
    hasBf16Pairs = has("+avx512bf16");
    hasAmxBf16 = has("+amx-bf16");
    hasAmxInt8 = has("+amx-int8");
  }

  /// How many sums of a dot to hold in registers; operands take the rest.
  int64_t getNumAccumulators() const { return numRegisters * 3 / 4; }

  int64_t vectorBytes;
  int64_t numRegisters;
  bool hasIntegerPairs;
  bool hasIntegerQuads;
  bool hasBf16Pairs;
  bool hasAmxBf16;
  bool hasAmxInt8;
  bool hasStreamingStores;
};

} // namespace mlir::tile::cpu

#endif // TILE_LIB_DIALECT_TILECPU_TRANSFORMS_MACHINE_H
