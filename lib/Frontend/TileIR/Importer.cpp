//===- Importer.cpp - From entry points to kernels ------------------------===//

#include "Importer.h"

#include "llvm/ADT/StringSet.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::frontend;
using namespace mlir::tile::tileir;

/// Each has a builder of its own, which takes milliseconds to make.
static constexpr size_t kMaxEntryPoints = 4096;

std::vector<std::string> tileir::importKernels(std::string_view bytes,
                                               const Signature &signature) {
  Bytecode bytecode(bytes);
  std::vector<std::string> kernels;
  llvm::StringSet<> names;
  // There is no operation that calls the other functions.
  for (const Function &function : bytecode.functions) {
    if (!function.isEntry)
      continue;
    if (!names.insert(function.name).second || names.size() > kMaxEntryPoints)
      throw ImportError(
          llvm::formatv("invalid Tile IR at offset {0}: expected at most {1} "
                        "entry points, with different names",
                        function.offset, kMaxEntryPoints));
    kernels.push_back(Importer(bytecode, function).run(signature));
  }
  return kernels;
}

/// A function's own place is only a scope, so that of an operation stands in.
static SourcePosition findStart(const Bytecode &bytecode,
                                const Function &function) {
  for (const Instruction &op : function.body.instructions)
    if (std::vector<SourcePosition> stack = bytecode.getPositions(op.place);
        !stack.empty())
      return stack.back();
  return {function.name.str(), 1, 1};
}

Importer::Importer(const Bytecode &bytecode, const Function &function)
    : bytecode(bytecode), function(function),
      b(function.name.str(), findStart(bytecode, function)),
      state(b.getState()) {}

std::string Importer::run(const Signature &signature) {
  try {
    addParameters(signature);
    if (importSequence(function.body.instructions).exits !=
        1 << Outcome::Return)
      valueError("expected the entry point to end with a return");
    current = nullptr;
    stateSeparation();
    return b.finish();
  } catch (const frontend::Error &error) {
    throw ImportError(
        llvm::formatv("cannot import '{0}' at offset {1}: {2}",
                      current ? getMnemonic(current->opcode) : function.name,
                      current ? current->offset : function.offset,
                      error.what()),
        current ? bytecode.getPositions(current->place)
                : std::vector<SourcePosition>());
  }
}

void Importer::enter(const Instruction &instruction) {
  current = &instruction;
  if (std::vector<SourcePosition> stack =
          bytecode.getPositions(instruction.place);
      !stack.empty())
    b.setPosition(stack);
}

const Item &Importer::getValue(uint64_t number) const {
  if (number >= values.size())
    valueError("expected one of {0} values, got number {1}", values.size(),
               number);
  return values[number];
}

const Item &Importer::getOperand(const Instruction &op, unsigned field) const {
  if (op.operands[field].empty())
    valueError("expected another operand");
  return getValue(op.operands[field].front());
}

Items Importer::getOperands(const Instruction &op, unsigned field) const {
  Items items;
  for (uint64_t number : op.operands[field])
    items.push_back(getValue(number));
  return items;
}

Tile Importer::getNumbers(const Item &item) const {
  if (!item.tile || item.array)
    typeError("expected a tile of numbers");
  return *item.tile;
}

Tile Importer::getNumbers(const Instruction &op, unsigned field) const {
  return getNumbers(getOperand(op, field));
}

unsigned Importer::getChoice(const Instruction &op, unsigned field,
                             unsigned count) {
  uint64_t choice = op.numbers[field].value_or(0);
  if (choice >= count)
    valueError("expected one of {0} modes, got number {1}", count, choice);
  return choice;
}

const TypeInfo &Importer::getResultType(const Instruction &op) {
  if (op.results.empty())
    valueError("expected a result");
  return *op.results.front();
}

bool Importer::holdsPointers(const TypeInfo &type) {
  return type.kind == TypeKind::Tile && type.inner->kind == TypeKind::Pointer;
}

static bool isView(const TypeInfo &type) {
  return llvm::is_contained({TypeKind::TensorView, TypeKind::PartitionView,
                             TypeKind::StridedView,
                             TypeKind::GatherScatterView},
                            type.kind);
}

const Element &Importer::getElement(const TypeInfo &type) {
  if (type.kind != TypeKind::Tile && !isView(type))
    typeError("expected a tile or a view");
  const TypeInfo &inner = *type.inner;
  bool isIndirect =
      inner.kind == TypeKind::Pointer || inner.kind == TypeKind::TensorView;
  return Element::get(isIndirect ? *inner.inner : inner);
}

Item Importer::conform(Item item, const TypeInfo &type) {
  item.type = &type;
  if (type.kind == TypeKind::Token) {
    if (item.tile || item.array || item.table)
      typeError("expected a token");
    return item;
  }
  DType dtype = getElement(type).dtype;
  bool isMemory = isView(type) || holdsPointers(type);
  if (isMemory && (item.table || item.isPrintLock))
    return item;
  if (isMemory != item.array.has_value() ||
      (isMemory && item.array->dtype != dtype) ||
      (isMemory &&
       item.array->shape.size() != (isView(type) ? type.shape.size() : 0)))
    typeError("expected {0} of {1}",
              isView(type) ? "a view"
              : isMemory   ? "pointers"
                           : "a tile",
              getElement(type).name);
  if (isView(type) || (isMemory && type.shape.empty())) {
    if (item.tile)
      typeError("expected one pointer or view, got a tile of pointers");
    return item;
  }
  if (!item.tile)
    typeError("expected a tile of shape {0}", type.shape);
  item.tile = withSign(b, *item.tile, true);
  if (item.tile->shape != type.shape ||
      (!isMemory && item.tile->dtype != dtype))
    typeError("expected {0} of shape {1}, got {2} of shape {3}", dtype,
              type.shape, item.tile->dtype, item.tile->shape);
  return item;
}

void Importer::define(const Items &items, ArrayRef<const TypeInfo *> types) {
  if (items.size() != types.size())
    valueError("expected {0} values, got {1}", types.size(), items.size());
  for (auto [item, type] : llvm::zip(items, types))
    values.push_back(conform(item, *type));
}

Tile Importer::resize(const Tile &x, DType dtype) {
  Value index = state.indices.lookup(state.get(x));
  if (index && frontend::isSigned(x.dtype) &&
      (dtype == DType::Int64 || dtype == x.dtype))
    return dtype == x.dtype ? x : state.fromIndex(index, dtype);
  return astype(b, x, dtype);
}

Items Importer::import(const Instruction &op) {
  auto numbers = [](const Tile &tile) { return Items{{.tile = tile}}; };
  // Shapes come from the file, and must be within the limits before any use.
  for (const TypeInfo *type : op.results)
    if (type->kind == TypeKind::Tile)
      checkShape(type->shape);
  if (std::optional<Tile> result = importElementwise(op))
    return numbers(*result);

  using enum Opcode;
  switch (op.opcode) {
  case For:
    return importFor(op);
  case Loop:
    return importLoop(op);
  case Reduce:
  case Scan:
    return importCombination(op);
  case MmaF:
  case MmaI:
    return numbers(importProduct(op));
  case MmaFScaled:
    return numbers(importScaledProduct(op));

  case Constant:
    return numbers(importConstant(op));
  case Iota: {
    const TypeInfo &type = getResultType(op);
    DType dtype = getElement(type).dtype;
    if (type.kind != TypeKind::Tile || type.shape.size() != 1 ||
        getElement(type).isFloat)
      typeError("expected a row of integers");
    return numbers(astype(b,
                          arange(b, type.shape[0],
                                 dtype == DType::Int64 ? dtype : DType::Int32,
                                 int64_t(0), int64_t(1)),
                          dtype));
  }
  case GetTileBlockId:
  case GetNumTileBlocks: {
    Items axes;
    for (int64_t axis : llvm::seq(3))
      axes.push_back({.tile = op.opcode == GetTileBlockId
                                  ? blockId(b, axis)
                                  : numBlocks(b, axis)});
    return axes;
  }
  case Broadcast:
  case Cat:
  case Extract:
  case Insert:
  case Permute:
  case Reshape:
    return {importRearrangement(op)};
  case Select:
    return {importSelect(op)};
  case Pack:
    return numbers(importPack(op));
  case Unpack:
    return numbers(importUnpack(op));

  case Assume:
    return {importAssumption(op)};
  case Offset:
    return {importOffset(op)};
  case PtrToPtr:
    if (&getElement(getResultType(op)) != &getElement(*getOperand(op, 0).type))
      fail(frontend::Error::Kind::Unsupported,
           "a pointer cannot change the type that it points to");
    return {getOperand(op, 0)};
  case IntToPtr:
    return {importIntToPtr(getNumbers(op, 0), getResultType(op))};
  case GetGlobal:
    if (op.text != "print_mutex")
      break;
    return {{.isPrintLock = true}};
  case MakeTensorView:
    return {makeTensorView(op)};
  case MakePartitionView:
  case MakeStridedView:
  case MakeGatherScatterView:
    return {makeTiledView(op)};
  case GetIndexSpaceShape:
  case GetTensorShape:
    return importViewShape(op);
  case LoadView:
  case StoreView:
  case AtomicRedView:
  case LoadPtr:
  case StorePtr:
  case AtomicRmw:
  case AtomicCas:
    return importAccess(op);

  // A block's accesses keep their order, and a kernel waits for the one before
  // it, so these have nothing to do.
  case MakeToken:
    return {Item()};
  case WaitForDependencies:
    if (foreignLaunch && foreignLaunch->cannotWait)
      fail(frontend::Error::Kind::Unsupported,
           "dependent launch is not supported on GPUs after Hopper");
    [[fallthrough]];
  case JoinTokens:
  case AliasFence:
  case LaunchDependents:
    return {makeToken({}, op)};
  case Assert:
    assertTrue(b, getNumbers(op, 0), op.text.str());
    return {};
  case Print: {
    Operands printed;
    for (const Item &item : getOperands(op, 0)) {
      const Element &element = getElement(*item.type);
      printed.emplace_back(element.isFloat
                               ? decodeFloat(b, getNumbers(item), element)
                               : getNumbers(item));
    }
    print(b, op.text, printed);
    return Items(op.results.size(), makeToken({}, op));
  }
  default:
    break;
  }
  fail(frontend::Error::Kind::Unsupported, "this operation is not supported");
}
