//===- ByteConversions.cpp - Bytes to 16-bit floats, two at a time --------===//

#include "Lowerings.h"
#include "Memory.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::tilegpu;

bool tilegpu::makesHalvesOfBytes(Operation *op) {
  return isa<arith::SIToFPOp, arith::UIToFPOp>(op) &&
         getElementTypeOrSelf(op->getOperand(0)).isInteger(8) &&
         isa<Float16Type, BFloat16Type>(getElementTypeOrSelf(op->getResult(0)));
}

/// Two bytes as a vector of 16-bit floats, at several times the rate of `cvt`.
/// Bits that are put in the mantissa of a large power of two add to it.
static Value convertBytes(Emitter &emitter, ValueRange bytes, bool isSigned,
                          Type element) {
  auto twice = [](int64_t half) { return half * 0x10001; };
  Int word = emitter.wrap(emitter.reinterpret(
      LLVM::ZExtOp::create(emitter, VectorType::get(2, emitter.getI16Type()),
                           pack(emitter, bytes)),
      emitter.getI32Type()));
  auto subtract = [&](Int a, Int b) -> Value {
    Type halves = VectorType::get(2, element);
    return arith::SubFOp::create(emitter, emitter.reinterpret(a, halves),
                                 emitter.reinterpret(b, halves));
  };
  if (element.isF16()) {
    constexpr int64_t k1024 = 0x6400;
    int64_t bias = twice(k1024 | (isSigned ? 0x80 : 0));
    return subtract(word ^ bias, emitter.i32(bias));
  }
  // There is room for seven bits, so the eighth chooses what is taken away.
  constexpr int64_t k128 = 0x4300;
  Int top = word & twice(0x80);
  return subtract((word & twice(0x7F)) | twice(k128),
                  isSigned ? top | twice(k128)
                           : ((top ^ twice(0x80)) >> 7) * k128);
}

template <typename Op>
static Values lowerToFloat(Op op, Operands<Op> operands, Emitter &emitter) {
  ValueRange bytes = operands.getIn();
  Values halves;
  for (size_t first = 0; first < bytes.size(); first += 2)
    halves.append(split(
        emitter, convertBytes(emitter,
                              {bytes[first],
                               bytes[std::min(first + 1, bytes.size() - 1)]},
                              std::is_same_v<Op, arith::SIToFPOp>,
                              getRegisterType(op.getType()))));
  halves.truncate(bytes.size());
  return halves;
}

void tilegpu::addByteConversionLowerings(Lowerings &lowerings) {
  lowerings.add(lowerToFloat<arith::SIToFPOp>, makesHalvesOfBytes);
  lowerings.add(lowerToFloat<arith::UIToFPOp>, makesHalvesOfBytes);
}
