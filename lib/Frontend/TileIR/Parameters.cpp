//===- Parameters.cpp - An entry point's pointers, views and lists --------===//

#include "Importer.h"
#include "tile/Dialect/TileGPU/IR/TileGPU.h"

#include "mlir/IR/Matchers.h"
#include "llvm/Support/Regex.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::frontend;
using namespace mlir::tile::tileir;

/// Within the limit on a kernel's arrays, which is checked later.
static constexpr size_t kMaxParameters = 8192;

static bool isInteger(const TypeInfo &type, TypeKind kind) {
  return type.kind == TypeKind::Tile && type.shape.empty() &&
         type.inner->kind == kind;
}

/// Whether `types` start with the extents and strides of an array of `rank`.
static bool describeArray(ArrayRef<const TypeInfo *> types, size_t rank) {
  return types.size() >= 2 * rank &&
         llvm::any_of(std::array{TypeKind::I32, TypeKind::I64},
                      [&](TypeKind kind) {
                        return llvm::all_of(types.take_front(2 * rank),
                                            [&](const TypeInfo *type) {
                                              return isInteger(*type, kind);
                                            });
                      });
}

/// cuTile spells the signature after "_K", and an array there as "A", its rank
/// and its dtype. A wrong guess would change only how the kernel is called.
static std::vector<PointerParameter> guessFromName(StringRef name) {
  std::vector<PointerParameter> pointers;
  size_t start = name.rfind("_Kt");
  StringRef rest = start == StringRef::npos ? "" : name.substr(start);
  if (llvm::Regex("L(g[0-9a-f]+)*i?A[0-9]").match(rest))
    return {};
  llvm::Regex array("A([0-9])[a-z]");
  for (SmallVector<StringRef, 2> parts; array.match(rest, &parts);) {
    pointers.push_back({.rank = unsigned(parts[1].front() - '0')});
    rest = rest.drop_front(parts[0].end() - rest.begin());
  }
  return pointers;
}

/// Whether there is one of `pointers` for each pointer among `types`, and the
/// integers that it needs.
static bool fit(ArrayRef<PointerParameter> pointers,
                ArrayRef<const TypeInfo *> types) {
  for (auto [index, type] : llvm::enumerate(types)) {
    if (type->kind != TypeKind::Tile || type->inner->kind != TypeKind::Pointer)
      continue;
    if (pointers.empty())
      return false;
    PointerParameter pointer = pointers.consume_front();
    ArrayRef<const TypeInfo *> next = types.drop_front(index + 1);
    if (pointer.listLength
            ? next.empty() || !isInteger(*next.front(), TypeKind::I32)
            : !describeArray(next, pointer.rank))
      return false;
  }
  return pointers.empty();
}

static void markUses(const tileir::Body &body, std::vector<bool> &isUsed) {
  for (const Instruction &op : body.instructions) {
    for (ArrayRef<uint64_t> field : op.operands)
      for (uint64_t number : field)
        if (number < isUsed.size())
          isUsed[number] = true;
    for (const tileir::Body &region : op.regions)
      markUses(region, isUsed);
  }
}

void Importer::addParameters(const Signature &signature) {
  ArrayRef<const TypeInfo *> types = function.parameters;
  if (types.size() > kMaxParameters)
    valueError("expected at most {0} parameters, got {1}", kMaxParameters,
               types.size());
  const auto *given = std::get_if<std::vector<PointerParameter>>(&signature);
  std::vector<PointerParameter> pointers;
  if (given)
    pointers = *given;
  else if (std::holds_alternative<ByName>(signature))
    pointers = guessFromName(function.name);
  if (const auto *launch = std::get_if<ForeignLaunch>(&signature))
    foreignLaunch = *launch;
  bool takesViews = fit(pointers, types);
  if (given && !takesViews)
    valueError("its parameters are not those of the arrays that are passed");
  isUsed.resize(types.size());
  markUses(function.body, isUsed);

  Items items;
  for (size_t number = 0, next = 0; items.size() < types.size(); ++number) {
    const TypeInfo &type = *types[items.size()];
    std::string name = "arg" + std::to_string(number);
    if (type.kind != TypeKind::Tile || !type.shape.empty())
      typeError("expected each parameter to be a number or a pointer");
    DType dtype = getElement(type).dtype;
    size_t first = items.size();
    if (!holdsPointers(type)) {
      items.push_back({.tile = b.addScalar(name, dtype)});
    } else if (!takesViews) {
      items.push_back(addPointer(name, type));
    } else if (const PointerParameter &pointer = pointers[next++];
               pointer.listLength) {
      llvm::append_range(items, addList(name, pointer));
    } else {
      DType indexType =
          pointer.rank ? getElement(*types[first + 1]).dtype : DType::Int32;
      llvm::append_range(items, addView(name, dtype, pointer.rank, indexType));
    }
    isPartOfView.push_back(false);
    isPartOfView.resize(items.size(), true);
  }
  for (auto [index, item] : llvm::enumerate(items))
    item.parameter = index;
  define(items, types);
}

Item Importer::addPointer(const std::string &name, const TypeInfo &type) {
  DType dtype = getElement(type).dtype;
  unsigned origin = state.kernel.getNumArguments();
  Array array = makeArray(
      state.addParameter(name, PointerType::get(state.getType(dtype))), dtype);
  array.origin = origin;
  groups.grow(++numGroups);
  return roots.emplace_back(Item{.array = array, .group = numGroups - 1});
}

/// Gives the pointer, the extents and the strides.
Items Importer::addView(const std::string &name, DType dtype, unsigned rank,
                        DType indexType) {
  Array view = b.addArray(name, dtype, Shape(rank, Array::kDynamic), indexType);
  Array base =
      makeArray(BaseOp::create(state.ir, state.get(view.handle)), dtype);
  base.origin = view.origin;
  groups.grow(++numGroups);
  Items parts = {
      roots.emplace_back(Item{.array = base, .group = numGroups - 1})};
  for (auto get : {getExtent, getStride})
    for (unsigned axis : llvm::seq(rank))
      parts.push_back({.tile = std::get<Tile>(get(b, view, axis))});
  return parts;
}

/// A list is a table with a row for each array: its address, extents and
/// strides. For an address, we put the array's number among `roots`.
Items Importer::addList(const std::string &name, const PointerParameter &list) {
  int64_t length = list.listLength.value_or(0);
  hasLists = true;
  Operands words;
  for (int64_t index : llvm::seq(length)) {
    words.emplace_back(int64_t(roots.size()));
    Items parts = addView(name + "_" + std::to_string(index), list.listElement,
                          list.rank, DType::Int64);
    for (const Item &part : llvm::drop_begin(parts))
      words.emplace_back(getNumbers(part));
  }
  return {{.table = fromElements(b, {length, 1 + 2 * int64_t(list.rank)}, words,
                                 DType::Int64)},
          {.tile = astype(b, length, DType::Int32)}};
}

/// Any pointer to 64-bit words may be the table of a list, so all of them are
/// taken to reach its arrays.
Item Importer::followAddress(const Tile &address, const TypeInfo &type) {
  const Item *table = nullptr;
  std::optional<unsigned> group;
  for (const Item &root : roots)
    if (getArray(root).dtype == DType::Int64) {
      table = &root;
      group = unite(group, root.group);
    }
  if (!table)
    return findInLists(address, type);
  DType dtype = getElement(type).dtype;
  state.context.loadDialect<tilegpu::TileGPUDialect>();
  Value pointer = tilegpu::PointerAtOp::create(
      state.ir, PointerType::get(state.getType(dtype)), state.get(address),
      getBase(*table));
  return {.array = makeArray(pointer, dtype), .group = group};
}

Item Importer::importIntToPtr(const Tile &number, const TypeInfo &type) {
  bool isAddress = foreignLaunch && holdsPointers(type) &&
                   number.shape.empty() && number.dtype == DType::Int64;
  return isAddress ? followAddress(number, type) : findInLists(number, type);
}

Item Importer::findInLists(const Tile &number, const TypeInfo &type) {
  // cuTile passes a null pointer where a path leaves a variable unassigned.
  if (holdsPointers(type) && matchPattern(state.get(number), m_Zero()))
    return makeStandIn(type);
  if (!hasLists || !number.shape.empty())
    fail(frontend::Error::Kind::Unsupported,
         "a pointer cannot be made from an integer, except for a list of "
         "arrays that is passed through tilec.cutile or tile-iras");
  DType dtype = getElement(type).dtype;
  Value base = getBase(makeStandIn(type));
  std::optional<unsigned> group;
  for (auto [index, root] : llvm::enumerate(roots))
    if (getArray(root).dtype == dtype) {
      Value isThis =
          state.get(compare(b, Comparison::Equal, number, int64_t(index)));
      base =
          state.ir.createOrFold<arith::SelectOp>(isThis, getBase(root), base);
      group = unite(group, root.group);
    }
  return {.array = makeArray(base, dtype), .group = group};
}

/// A stride of 1 that was compiled in leaves its parameter unused. As a fact,
/// it is checked at each launch.
void Importer::noteStrides(const Item &base, ArrayRef<int64_t> strides) {
  unsigned origin = getArray(base).origin;
  auto view = dyn_cast<ViewType>(state.kernel.getArgument(origin).getType());
  if (!base.parameter || !view || size_t(view.getRank()) != strides.size())
    return;
  for (auto [axis, stride] : llvm::enumerate(strides))
    if (stride == 1 && !isUsed[*base.parameter + 1 + strides.size() + axis])
      state.kernel.setFacts(origin,
                            FactsAttr::get(&state.context, 1, axis, 1, 1, false,
                                           false, /*narrow=*/false));
}

std::optional<unsigned> Importer::unite(std::optional<unsigned> first,
                                        std::optional<unsigned> second) {
  if (first && second)
    groups.join(*first, *second);
  return first ? first : second;
}

/// Accesses that no token orders would race if they overlapped. A launch can
/// see whether views do, but has only this to go by for pointers.
void Importer::stateSeparation() {
  SmallVector<unsigned> members(numGroups);
  for (const Item &root : roots)
    ++members[groups.findLeader(root.group.value_or(0))];
  for (const Item &root : roots) {
    unsigned origin = getArray(root).origin;
    if (members[groups.findLeader(root.group.value_or(0))] == 1 &&
        isa<PointerType>(state.kernel.getArgument(origin).getType()))
      state.kernel.setFacts(
          origin, FactsAttr::get(&state.context, 1, std::nullopt, 1, 1, false,
                                 /*noalias=*/true, /*narrow=*/false));
  }
}
