//===- TileDialect.cpp - Registration and hooks of the tile dialect -------===//

#include "tile/Dialect/Tile/IR/ResultTile.h"
#include "tile/Dialect/Tile/IR/Scalars.h"

#include "mlir/Bytecode/BytecodeImplementation.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Interfaces/ViewLikeInterface.h"
#include "mlir/Transforms/InliningUtils.h"

using namespace mlir;
using namespace mlir::tile;

#include "tile/Dialect/Tile/IR/AtomicInterface.cpp.inc"
#include "tile/Dialect/Tile/IR/TileDialect.cpp.inc"
#include "tile/Dialect/Tile/IR/TileEnums.cpp.inc"

#define GET_OP_CLASSES
#include "tile/Dialect/Tile/IR/TileOps.cpp.inc"

namespace {
/// No tile operation depends on the function that holds it.
struct TileInlinerInterface : DialectInlinerInterface {
  using DialectInlinerInterface::DialectInlinerInterface;

  bool isLegalToInline(Operation *, Region *, bool, IRMapping &) const final {
    return true;
  }
  bool isLegalToInline(Region *, Region *, bool, IRMapping &) const final {
    return true;
  }
};

/// A change to what an operation means or holds takes a new version, and an
/// `upgradeFromVersion` for the old one.
struct TileBytecodeInterface : BytecodeDialectInterface {
  explicit TileBytecodeInterface(Dialect *dialect)
      : BytecodeDialectInterface(dialect) {}

  static constexpr uint64_t kVersion = 1;

  void writeVersion(DialectBytecodeWriter &writer) const final {
    writer.writeVarInt(kVersion);
  }

  std::unique_ptr<DialectVersion>
  readVersion(DialectBytecodeReader &reader) const final {
    uint64_t version = 0;
    if (failed(reader.readVarInt(version)))
      return nullptr;
    if (version == kVersion)
      return std::make_unique<DialectVersion>();
    reader.emitError("the tile dialect's bytecode has format version ")
        << version << ", but this compiler reads version " << kVersion;
    return nullptr;
  }
};
} // namespace

void TileDialect::initialize() {
  registerAttributes();
  registerTypes();
  addOperations<
#define GET_OP_LIST
#include "tile/Dialect/Tile/IR/TileOps.cpp.inc"
      >();
  addInterfaces<TileBytecodeInterface, TileInlinerInterface>();
}

Operation *TileDialect::materializeConstant(OpBuilder &builder, Attribute value,
                                            Type type, Location loc) {
  return arith::ConstantOp::materialize(builder, value, type, loc);
}

static LogicalResult verifyLimit(Operation *op, NamedAttribute attr,
                                 int64_t least = 1) {
  auto limit = dyn_cast<IntegerAttr>(attr.getValue());
  if (isa<KernelOp>(op) && limit && limit.getType().isSignlessInteger(64) &&
      limit.getInt() >= least && limit.getInt() <= SpawnLimits::kMost)
    return success();
  return op->emitOpError("expected ")
         << attr.getName() << " to be an i64 from " << least << " to "
         << SpawnLimits::kMost << " on a kernel, got " << attr.getValue();
}

LogicalResult TileDialect::verifyOperationAttribute(Operation *op,
                                                    NamedAttribute attr) {
  if (isa<PrintOp>(op) && isa<UnitAttr>(attr.getValue()) &&
      (attr.getName() == kContinuesAttrName ||
       attr.getName() == kContinuedAttrName))
    return success();
  if (isa<AtomicAccess>(op) && isa<UnitAttr>(attr.getValue()) &&
      (attr.getName() == kLocksAttrName || attr.getName() == kUnlocksAttrName))
    return success();
  if (attr.getName() == kResultTileAttrName &&
      isa<DenseI64ArrayAttr>(attr.getValue()))
    return success();
  if (attr.getName() == getMaxDepthAttrHelper().getName() ||
      attr.getName() == getMaxTasksAttrHelper().getName())
    return verifyLimit(op, attr);
  if (attr.getName() == getDesynchronizeAttrHelper().getName())
    return verifyLimit(op, attr, /*least=*/0);
  bool isInterface = attr.getName() == getInterfaceAttrHelper().getName();
  if (!isInterface && attr.getName() != getVariantOfAttrHelper().getName() &&
      attr.getName() != getFamilyAttrHelper().getName())
    return op->emitOpError("has unknown attribute ") << attr.getName();
  if (isInterface ? isa<InterfaceAttr>(attr.getValue())
                  : isa<StringAttr>(attr.getValue()))
    return success();
  return op->emitOpError("expected ")
         << attr.getName() << " to be "
         << (isInterface ? "a #tile.interface" : "a string") << ", got "
         << attr.getValue();
}

LogicalResult TileDialect::verifyRegionArgAttribute(Operation *op, unsigned,
                                                    unsigned argument,
                                                    NamedAttribute attr) {
  if (attr.getName() != kFactsAttrName)
    return op->emitOpError("has unknown argument attribute ") << attr.getName();
  auto kernel = dyn_cast<KernelOp>(op);
  if (!kernel)
    return op->emitOpError("is not a kernel, so it cannot state facts");

  // kernel C4
  auto emitError = [&] {
    return op->emitOpError("argument ") << argument << ": ";
  };
  auto facts = dyn_cast<FactsAttr>(attr.getValue());
  if (!facts)
    return emitError() << "expected #tile.facts, got " << attr.getValue();
  return facts.verifyFor(kernel.getArgumentTypes()[argument], emitError);
}
