//===- TileGPUDialect.cpp - The tilegpu dialect, its types and attribute --===//

#include "tile/Dialect/TileGPU/IR/Hints.h"
#include "tile/Dialect/TileGPU/IR/TileGPU.h"

#include "mlir/IR/DialectImplementation.h"
#include "mlir/Interfaces/FoldInterfaces.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::tilegpu;

#include "tile/Dialect/TileGPU/IR/TileGPUDialect.cpp.inc"
#include "tile/Dialect/TileGPU/IR/TileGPUEnums.cpp.inc"

#define GET_TYPEDEF_CLASSES
#include "tile/Dialect/TileGPU/IR/TileGPUTypes.cpp.inc"

#define GET_ATTRDEF_CLASSES
#include "tile/Dialect/TileGPU/IR/TileGPUAttrs.cpp.inc"

/// Bounds every size that is read from IR, so that no product of two overflows.
static constexpr int64_t kMaxSize = int64_t(1) << 24;

namespace {
struct LayoutAliases : OpAsmDialectInterface {
  using OpAsmDialectInterface::OpAsmDialectInterface;

  AliasResult getAlias(Attribute attr, raw_ostream &os) const final {
    if (!isa<LayoutAttr>(attr))
      return AliasResult::NoAlias;
    os << "layout";
    return AliasResult::OverridableAlias;
  }
};

/// A constant tile belongs to one team, so folding must leave it in its role.
struct ConstantsStayInRoles : DialectFoldInterface {
  using DialectFoldInterface::DialectFoldInterface;

  bool shouldMaterializeInto(Region *region) const final {
    return isa<RoleOp>(region->getParentOp());
  }
};
} // namespace

void TileGPUDialect::initialize() {
  addAttributes<LayoutAttr>();
  addTypes<BufferType, RingType>();
  addOperations<
#define GET_OP_LIST
#include "tile/Dialect/TileGPU/IR/TileGPUOps.cpp.inc"
      >();
  addInterfaces<ConstantsStayInRoles, LayoutAliases>();
}

LogicalResult TileGPUDialect::verifyOperationAttribute(Operation *op,
                                                       NamedAttribute attr) {
  if (attr.getName() == kNoTmaAttrName) {
    if (isa<LoadOp, StoreOp>(op) && isa<UnitAttr>(attr.getValue()))
      return success();
    return op->emitOpError("expected ")
           << attr.getName() << " to be a unit attribute of a load or a store";
  }
  if (attr.getName() == kStandaloneAttrName ||
      attr.getName() == kNativeSpawnAttrName) {
    if (isa<KernelOp>(op) && isa<UnitAttr>(attr.getValue()))
      return success();
    return op->emitOpError("expected ")
           << attr.getName() << " to be a unit attribute of a kernel";
  }
  int64_t min = 0, max = kMaxSize;
  if (attr.getName() == getWarpsAttrHelper().getName()) {
    min = 1;
    max = kMaxWarps;
  } else if (attr.getName() == getSlotsAttrHelper().getName() ||
             attr.getName() == getClusterAttrHelper().getName()) {
    min = 1;
    max = RingType::kMaxSlots;
  } else if (attr.getName() == getScratchBytesAttrHelper().getName()) {
    min = kVectorBytes;
  } else if (attr.getName() != getSharedBytesAttrHelper().getName() &&
             attr.getName() != getOffsetAttrHelper().getName()) {
    return op->emitOpError("has unknown attribute ") << attr.getName();
  }
  auto number = dyn_cast<IntegerAttr>(attr.getValue());
  if (number && number.getType().isSignlessInteger(64) &&
      number.getInt() >= min && number.getInt() <= max)
    return success();
  return op->emitOpError("expected ")
         << attr.getName() << " to be an i64 from " << min << " to " << max
         << ", got " << attr.getValue();
}

//===----------------------------------------------------------------------===//
// LayoutAttr
//===----------------------------------------------------------------------===//

static ParseResult parseDigit(AsmParser &parser, Digit &digit) {
  SMLoc loc = parser.getCurrentLocation();
  StringRef axis;
  if (parser.parseInteger(digit.size) || parser.parseColon() ||
      parser.parseKeyword(&axis))
    return failure();
  if (digit.size < 1 || digit.size > kWarpSize)
    return parser.emitError(loc, "expected a size from 1 to 32, got ")
           << digit.size;
  if (axis == "copy")
    return success();
  if (!axis.starts_with("d") || axis.drop_front().getAsInteger(10, digit.axis))
    return parser.emitError(loc,
                            "expected 'copy' or an axis such as 'd0', got '")
           << axis << "'";
  int32_t stride = 0;
  if (parser.parseStar() || parser.parseInteger(stride))
    return failure();
  digit.stride = stride;
  return success();
}

static ParseResult parseDigits(AsmParser &parser, StringRef name,
                               SmallVectorImpl<Digit> &digits) {
  constexpr size_t kMaxDigits = 5;
  return failure(parser.parseKeyword(name) || parser.parseEqual() ||
                 parser.parseCommaSeparatedList(
                     AsmParser::Delimiter::Square, [&]() -> ParseResult {
                       if (digits.size() == kMaxDigits)
                         return parser.emitError(parser.getCurrentLocation(),
                                                 "expected at most 5 digits");
                       return parseDigit(parser, digits.emplace_back());
                     }));
}

Attribute LayoutAttr::parse(AsmParser &parser, Type) {
  SMLoc loc = parser.getCurrentLocation();
  SmallVector<Digit> lanes, warps;
  if (parser.parseLess() || parseDigits(parser, "lanes", lanes) ||
      parser.parseComma() || parseDigits(parser, "warps", warps) ||
      parser.parseGreater())
    return {};
  return parser.getChecked<LayoutAttr>(loc, parser.getContext(),
                                       Layout(lanes, warps));
}

void LayoutAttr::print(AsmPrinter &printer) const {
  auto printDigit = [&](Digit digit) {
    printer << digit.size << ": ";
    if (digit.isCopy())
      printer << "copy";
    else
      printer << 'd' << digit.axis << " * " << digit.stride;
  };
  printer << "<lanes = [";
  llvm::interleaveComma(getValue().getLanes(), printer, printDigit);
  printer << "], warps = [";
  llvm::interleaveComma(getValue().getWarps(), printer, printDigit);
  printer << "]>";
}

LogicalResult LayoutAttr::verify(function_ref<InFlightDiagnostic()> emitError,
                                 Layout value) {
  if (std::optional<std::string> fault = value.findFault())
    return emitError() << *fault;
  return success();
}

LogicalResult
LayoutAttr::verifyEncoding(ArrayRef<int64_t> shape, Type,
                           function_ref<InFlightDiagnostic()> emitError) const {
  for (Digit digit : getValue().getDigits())
    if (digit.axis >= std::ssize(shape))
      return emitError() << "expected a layout over " << shape.size()
                         << " axes, got one that names d" << digit.axis;
  return success();
}

bool tilegpu::hasLayout(Type type) {
  return hasTileShape(type) && isa_and_present<LayoutAttr>(
                                   cast<RankedTensorType>(type).getEncoding());
}

const Layout &tilegpu::getLayout(Type tile) {
  return cast<LayoutAttr>(cast<RankedTensorType>(tile).getEncoding())
      .getValue();
}

RankedTensorType tilegpu::withLayout(Type tile, const Layout &layout) {
  return cast<RankedTensorType>(tile).cloneWithEncoding(
      LayoutAttr::get(tile.getContext(), layout));
}

Registers tilegpu::getRegisters(Type tile) {
  return {getLayout(tile), getTileShape(tile)};
}

//===----------------------------------------------------------------------===//
// BufferType and RingType
//===----------------------------------------------------------------------===//

Type BufferType::parse(AsmParser &parser) {
  SMLoc loc = parser.getCurrentLocation();
  SmallVector<int64_t> shape;
  Type elementType;
  if (parser.parseLess() ||
      parser.parseDimensionList(shape, /*allowDynamic=*/false) ||
      parser.parseType(elementType) || parser.parseGreater())
    return {};
  if (shape.size() != 2) {
    parser.emitError(loc, "expected a buffer of rank 2, got rank ")
        << shape.size();
    return {};
  }
  return parser.getChecked<BufferType>(loc, parser.getContext(), shape[0],
                                       shape[1], elementType);
}

void BufferType::print(AsmPrinter &printer) const {
  printer << '<' << getRows() << 'x' << getColumns() << 'x' << getElementType()
          << '>';
}

LogicalResult BufferType::verify(function_ref<InFlightDiagnostic()> emitError,
                                 int64_t rows, int64_t columns,
                                 Type elementType) {
  if (std::min(rows, columns) < 1 || std::max(rows, columns) > kMaxSize)
    return emitError() << "expected extents from 1 to " << kMaxSize << ", got "
                       << rows << "x" << columns;
  if (!isNumberType(elementType))
    return emitError() << "expected a buffer of numbers, got " << elementType;
  return success();
}

BufferLayout BufferType::getLayout() const {
  return {getRows(), getColumns(), getStorageBytes(getElementType())};
}

LogicalResult RingType::verify(function_ref<InFlightDiagnostic()> emitError,
                               ArrayRef<Type> buffers) {
  for (Type type : buffers)
    if (!isa<BufferType>(type))
      return emitError() << "expected a ring of buffers, got " << type;
  return success();
}

int64_t RingType::getAlignment() const {
  int64_t alignment = 1;
  for (Type type : getBuffers())
    alignment =
        std::max(alignment, cast<BufferType>(type).getLayout().getAtomBytes());
  return alignment;
}

int64_t RingType::getBufferOffset(size_t index) const {
  int64_t offset = 0;
  for (Type type : getBuffers().take_front(index))
    offset += llvm::alignTo(cast<BufferType>(type).getLayout().getBytes(),
                            getAlignment());
  return offset;
}
