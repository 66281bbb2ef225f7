//===- Builtins.cpp - The functions that rules are given ------------------===//

#include "Expander.h"
#include "tile/Dialect/OpenMP/Transforms/Utils.h"

using namespace mlir;
using namespace mlir::tile::openmp;

const Expander::Builtin *Expander::findBuiltin(StringRef name) {
  static constexpr Builtin kBuiltins[] = {
      {"body", 0, &Expander::expandBody},
      {"run", 2, &Expander::expandRun},
      {"atomically", 0, &Expander::expandAtomically},
      {"pack", 1, &Expander::expandPack},
      {"unpack", 1, &Expander::expandUnpack},
      {"stack", 1, &Expander::expandStack},
      {"shared", 2, &Expander::expandShared},
      {"record", 2, &Expander::expandRecord},
      {"load", 2, &Expander::expandLoad},
      {"store", 3, &Expander::expandStore},
      {"select", 3, &Expander::expandSelect},
  };
  const auto *found = std::ranges::find(kBuiltins, name, &Builtin::name);
  return found == std::end(kBuiltins) ? nullptr : found;
}

bool Expander::takeBody(Location location, bool isAllowed, StringRef verb) {
  if (!isAllowed)
    fail(location, "'" + verb + "' does not apply to this construct");
  if (std::exchange(hasPlacedBody, true))
    fail(location, "the construct's code has already been placed");
  return !hasFailed;
}

bool Expander::isAtConstruct(Location location) {
  if (!captures || builder.getBlock()->getParent() != op->getParentRegion())
    fail(location, "only a rule for 'parallel' or 'task' has captures to pass, "
                   "and only outside 'outline'");
  return !hasFailed;
}

Datum Expander::expandBody(Location location, Arguments) {
  if (!takeBody(location, atomic || (op->getNumRegions() && !nest), "body"))
    return {};
  if (atomic) {
    atomic->buildPlain(builder);
    return {};
  }
  Region &body = op->getRegion(0);
  Region &destination = *builder.getBlock()->getParent();
  if (received)
    captures->substitute(body, *received);
  else if (&destination != op->getParentRegion())
    return fail(location, "an outlined body needs 'captures' among the "
                          "parameters, or 'unpack' before it");
  if (captures)
    hoistAllocations(body.front(), destination.front());
  Block *after = addBlock();
  LLVM::BrOp::create(builder, &body.front());
  IRRewriter rewriter(builder);
  for (auto exit : llvm::to_vector(body.getOps<omp::TerminatorOp>())) {
    rewriter.setInsertionPoint(exit);
    rewriter.replaceOpWithNewOp<LLVM::BrOp>(exit, after);
  }
  rewriter.inlineRegionBefore(body, after);
  builder.setInsertionPointToEnd(after);
  return {};
}

Datum Expander::expandRun(Location location, Arguments arguments) {
  Value first = toValue(arguments[0], i64), end = toValue(arguments[1], i64);
  if (takeBody(location, nest.has_value(), "run"))
    nest->run(builder, first, end);
  return {};
}

Datum Expander::expandAtomically(Location location, Arguments) {
  bool isNative = atomic && atomic->isNative(symbols.getSizeType().getWidth());
  auto order = construct.clauses.find("memory_order");
  if (takeBody(location, isNative, "atomically"))
    atomic->buildAtomic(builder, symbols.getSize(atomic->getType()),
                        order == construct.clauses.end() ||
                            std::get<std::string>(order->second) == "relaxed");
  return {};
}

Datum Expander::expandPack(Location location, Arguments arguments) {
  if ((hasPacked = isAtConstruct(location)))
    captures->pack(builder, toValue(arguments[0], pointer));
  return {};
}

Datum Expander::expandUnpack(Location location, Arguments arguments) {
  if (!captures || builder.getBlock()->getParent() == op->getParentRegion())
    return fail(location, "'unpack' only applies inside 'outline'");
  hasUnpacked = true;
  received = captures->unpack(builder, toValue(arguments[0], pointer));
  return {};
}

int64_t Expander::getBytes(const Argument &argument) {
  auto bytes = getKnown<int64_t>(argument, "a size known at compile time");
  if (llvm::isUInt<31>(bytes))
    return bytes;
  fail(argument.location, "expected a size below 2^31, got " + Twine(bytes));
  return 0;
}

Datum Expander::expandStack(Location, Arguments arguments) {
  Type bytes =
      LLVM::LLVMArrayType::get(builder.getI8Type(), getBytes(arguments[0]));
  return allocate(builder, bytes, /*alignment=*/8);
}

Datum Expander::expandShared(Location location, Arguments arguments) {
  auto name = getKnown<std::string>(arguments[0], "a string");
  int64_t bytes = getBytes(arguments[1]);
  if (!hasFailed && !name.empty())
    if (FlatSymbolRefAttr symbol = symbols.getShared(name, bytes))
      return symbol;
  return fail(location, "the name '" + name +
                            "' is empty, or already has another use or size");
}

Type Expander::getTypeArgument(const Argument &argument) {
  Type type = getKnown<Type>(argument, "a type");
  return type ? type : i64;
}

Datum Expander::expandRecord(Location location, Arguments arguments) {
  if (arguments.size() % 2)
    return fail(location, "expected a type and a value for each field");
  SmallVector<Attribute> fields;
  for (; !arguments.empty(); arguments = arguments.drop_front(2)) {
    Type type = getTypeArgument(arguments[0]);
    const Argument &field = arguments[1];
    if (type.isInteger())
      fields.push_back(IntegerAttr::get(
          type, APInt(64, getKnown<int64_t>(field, "a constant integer"))
                    .trunc(type.getIntOrFloatBitWidth())));
    else if (type != pointer)
      return fail(arguments[0].location, "expected an integer type or 'ptr'");
    else if (std::holds_alternative<std::nullptr_t>(field.datum))
      fields.push_back(builder.getUnitAttr());
    else if (const auto *text = std::get_if<std::string>(&field.datum))
      fields.push_back(symbols.getString(*text));
    else
      fields.push_back(
          getKnown<FlatSymbolRefAttr>(field, "a constant pointer"));
  }
  return hasFailed ? Datum() : symbols.getRecord(fields);
}

Datum Expander::expandLoad(Location, Arguments arguments) {
  Type type = getTypeArgument(arguments[0]);
  return LLVM::LoadOp::create(builder, type, toValue(arguments[1], pointer))
      .getResult();
}

Datum Expander::expandStore(Location, Arguments arguments) {
  Value value = toValue(arguments[2], getTypeArgument(arguments[0]));
  LLVM::StoreOp::create(builder, value, toValue(arguments[1], pointer));
  return {};
}

Datum Expander::expandSelect(Location, Arguments arguments) {
  Datum condition = toCondition(arguments[0]);
  if (const auto *known = std::get_if<int64_t>(&condition))
    return arguments[*known ? 1 : 2].datum;
  Type type = isPointer(arguments[1].datum) ? pointer : i64;
  Value yes = toValue(arguments[1], type), no = toValue(arguments[2], type);
  return LLVM::SelectOp::create(builder, std::get<Value>(condition), yes, no)
      .getResult();
}
