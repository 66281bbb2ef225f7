//===- Expressions.cpp - The values and operators of rules ----------------===//

#include "Expander.h"
#include "tile/Dialect/OpenMP/Transforms/Utils.h"

#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace mlir::tile::openmp;
using LLVM::ICmpPredicate;

Type Expander::getType(StringRef name) {
  unsigned bits = 0;
  if (name.starts_with("i") && !name.drop_front().getAsInteger(10, bits))
    return builder.getIntegerType(bits);
  return llvm::StringSwitch<Type>(name)
      .Case("isize", symbols.getSizeType())
      .Case("f64", builder.getF64Type())
      .Case("ptr", pointer)
      .Default(builder.getType<LLVM::LLVMVoidType>());
}

bool Expander::isPointer(const Datum &datum) {
  if (const auto *value = std::get_if<Value>(&datum))
    return isa<LLVM::LLVMPointerType>(value->getType());
  return std::holds_alternative<std::nullptr_t>(datum) ||
         std::holds_alternative<FlatSymbolRefAttr>(datum) ||
         std::holds_alternative<std::string>(datum);
}

Value Expander::toValue(const Argument &argument, Type type) {
  const Datum &datum = argument.datum;
  if (const auto *value = std::get_if<Value>(&datum)) {
    Type given = value->getType();
    if (given == type)
      return *value;
    if (given.isInteger(1) && type.isInteger())
      return LLVM::ZExtOp::create(builder, type, *value);
    if (given.isInteger() && type.isInteger()) {
      if (given.getIntOrFloatBitWidth() < type.getIntOrFloatBitWidth())
        return LLVM::SExtOp::create(builder, type, *value);
      return LLVM::TruncOp::create(builder, type, *value);
    }
  } else if (std::holds_alternative<int64_t>(datum) && type.isInteger()) {
    return makeConstant(builder, type, std::get<int64_t>(datum));
  } else if (isPointer(datum) && type == pointer) {
    if (const auto *text = std::get_if<std::string>(&datum))
      return LLVM::AddressOfOp::create(builder, type, symbols.getString(*text));
    if (const auto *symbol = std::get_if<FlatSymbolRefAttr>(&datum))
      return LLVM::AddressOfOp::create(builder, type, *symbol);
    return LLVM::ZeroOp::create(builder, type);
  }
  fail(argument.location, type.isInteger() ? "expected an integer"
                          : type == pointer
                              ? "expected a pointer"
                              : "expected a floating-point value");
  return LLVM::PoisonOp::create(builder, type);
}

Datum Expander::toCondition(const Argument &argument) {
  if (const auto *known = std::get_if<int64_t>(&argument.datum))
    return int64_t(*known != 0);
  if (std::holds_alternative<std::string>(argument.datum))
    fail(argument.location, "expected a condition, got a string");
  Type type = isPointer(argument.datum) ? pointer : i64;
  Value value = toValue(argument, type);
  return LLVM::ICmpOp::create(builder, ICmpPredicate::ne, value,
                              LLVM::ZeroOp::create(builder, type))
      .getResult();
}

Datum Expander::lookUp(const std::string &name, Location location) {
  if (name == "true" || name == "false")
    return int64_t(name == "true");
  if (name == "null")
    return Datum(std::in_place_type<std::nullptr_t>);
  if (name == "pointer_bytes")
    return symbols.getSize(pointer);
  if (llvm::is_contained(kTypeNames, name))
    return getType(name);
  Datum datum = scope.at(name);
  Value value = std::holds_alternative<Value>(datum) ? std::get<Value>(datum)
                : std::holds_alternative<Variable>(datum)
                    ? std::get<Variable>(datum).address
                    : nullptr;
  if (value && value.getParentRegion() != builder.getBlock()->getParent())
    return fail(location, "an outlined function cannot use '" + name +
                              "', which is computed outside it");
  return datum;
}

Expander::Argument Expander::evaluate(const Expression &expression) {
  Location location = expression.location;
  llvm::SaveAndRestore restore(depth, depth + 1);
  if (hasFailed || depth > kMaxDepth || ++steps > kMaxSteps)
    return {fail(location, "this expands without end"), location};
  switch (expression.kind) {
  case Expression::Integer:
    return {expression.integer, location};
  case Expression::String:
    return {expression.text, location};
  case Expression::Call:
    return {evaluateCall(expression), location};
  case Expression::Operator:
    return {evaluateOperator(expression), location};
  case Expression::Name:
  case Expression::Address:
    break;
  }
  Datum datum = lookUp(expression.text, location);
  const auto *variable = std::get_if<Variable>(&datum);
  if (!variable)
    return {datum, location};
  if (expression.kind == Expression::Address)
    return {variable->address, location};
  return {LLVM::LoadOp::create(builder, variable->type, variable->address)
              .getResult(),
          location};
}

LLVM::LLVMFuncOp Expander::findOutlined(const std::string &name) {
  const auto *symbol = scope.contains(name)
                           ? std::get_if<FlatSymbolRefAttr>(&scope.at(name))
                           : nullptr;
  if (!symbol)
    return nullptr;
  return SymbolTable::lookupNearestSymbolFrom<LLVM::LLVMFuncOp>(op, *symbol);
}

Datum Expander::evaluateCall(const Expression &call) {
  SmallVector<Argument> arguments;
  for (const Expression &operand : call.operands)
    arguments.push_back(evaluate(operand));
  const std::string &name = call.text;
  if (hasFailed)
    return {};
  if (LLVM::LLVMFuncOp function = findOutlined(name))
    return buildCall(call.location, function, function.getFunctionType(),
                     arguments);
  if (const Builtin *builtin = findBuiltin(name))
    return (this->*builtin->expand)(call.location, arguments);
  if (rules.definitions.contains(name)) {
    const Definition &definition = rules.definitions.at(name);
    llvm::SaveAndRestore restore(scope, {});
    for (auto [parameter, argument] :
         llvm::zip_equal(definition.parameters, arguments))
      scope[parameter.name] = argument.datum;
    return expand(definition.body);
  }
  const Extern &callee = rules.externs.at(name);
  auto type = LLVM::LLVMFunctionType::get(
      getType(callee.result),
      llvm::map_to_vector(callee.parameters,
                          [&](StringRef type) { return getType(type); }),
      callee.isVariadic);
  if (LLVM::LLVMFuncOp function = symbols.declare(name, type, callee.isPure))
    return buildCall(call.location, function, type, arguments);
  return fail(call.location, "the program has a variable named '" + name + "'");
}

Datum Expander::buildCall(Location location, LLVM::LLVMFuncOp callee,
                          LLVM::LLVMFunctionType type, Arguments arguments) {
  SmallVector<Argument> spread;
  for (const Argument &argument : arguments) {
    if (!std::holds_alternative<CaptureList>(argument.datum))
      spread.push_back(argument);
    else if (isAtConstruct(argument.location))
      for (Value value : captures->toArguments(builder))
        spread.push_back({value, argument.location});
  }
  size_t fixed = type.getNumParams();
  if (spread.size() < fixed || (spread.size() > fixed && !type.isVarArg()))
    return fail(location, "expected " + Twine(fixed) + " arguments, got " +
                              Twine(spread.size()));
  SmallVector<Value> values;
  for (auto [index, argument] : llvm::enumerate(spread))
    values.push_back(toValue(argument, index < fixed ? type.getParamType(index)
                                       : isPointer(argument.datum)
                                           ? pointer
                                           : symbols.getSizeType()));
  // The program may have declared the function in another way.
  bool isDirect = type == callee.getFunctionType();
  if (!isDirect)
    values.insert(values.begin(), LLVM::AddressOfOp::create(builder, callee));
  Value result = (isDirect ? LLVM::CallOp::create(builder, callee, values)
                           : LLVM::CallOp::create(builder, type, values))
                     .getResult();
  return result ? Datum(result) : Datum();
}

template <typename Op>
static Value build(ImplicitLocOpBuilder &builder, Value left, Value right) {
  return Op::create(builder, left, right);
}

template <ICmpPredicate Predicate>
static Value compare(ImplicitLocOpBuilder &builder, Value left, Value right) {
  return LLVM::ICmpOp::create(builder, Predicate, left, right);
}

template <typename Function>
static int64_t fold(int64_t left, int64_t right) {
  // So that overflow wraps.
  return int64_t(Function()(__int128(left), right));
}

static constexpr struct BinaryOperator {
  StringLiteral sign;
  Value (*build)(ImplicitLocOpBuilder &, Value, Value);
  int64_t (*fold)(int64_t, int64_t);
} kBinaryOperators[] = {
    {"+", build<LLVM::AddOp>, fold<std::plus<>>},
    {"-", build<LLVM::SubOp>, fold<std::minus<>>},
    {"*", build<LLVM::MulOp>, fold<std::multiplies<>>},
    {"/", build<LLVM::SDivOp>, fold<std::divides<>>},
    {"%", build<LLVM::SRemOp>, fold<std::modulus<>>},
    {"==", compare<ICmpPredicate::eq>, fold<std::equal_to<>>},
    {"!=", compare<ICmpPredicate::ne>, fold<std::not_equal_to<>>},
    {"<", compare<ICmpPredicate::slt>, fold<std::less<>>},
    {"<=", compare<ICmpPredicate::sle>, fold<std::less_equal<>>},
    {">", compare<ICmpPredicate::sgt>, fold<std::greater<>>},
    {">=", compare<ICmpPredicate::sge>, fold<std::greater_equal<>>},
};

Datum Expander::evaluateOperator(const Expression &expression) {
  StringRef sign = expression.text;
  const auto *binary =
      std::ranges::find(kBinaryOperators, sign, &BinaryOperator::sign);
  Argument left = evaluate(expression.operands[0]);
  Argument right = evaluate(expression.operands[1]);
  bool isEquality = sign == "==" || sign == "!=";
  if (const auto *text = std::get_if<std::string>(&left.datum)) {
    auto other = getKnown<std::string>(right, "a string");
    if (isEquality)
      return int64_t((*text == other) == (sign == "=="));
    if (sign == "+" && text->size() + other.size() <= kMaxSteps)
      return *text + other;
    return fail(expression.location,
                "strings can only be compared, or joined into a short one");
  }
  const auto *first = std::get_if<int64_t>(&left.datum);
  const auto *second = std::get_if<int64_t>(&right.datum);
  if ((sign == "/" || sign == "%") && second && *second == 0)
    return fail(expression.location, "division by zero");
  if (first && second)
    return binary->fold(*first, *second);
  Type type =
      isPointer(left.datum) && (isEquality || sign == "+") ? pointer : i64;
  Value base = toValue(left, type);
  if (type != pointer || isEquality)
    return binary->build(builder, base, toValue(right, type));
  return LLVM::GEPOp::create(builder, pointer, builder.getI8Type(), base,
                             ValueRange(toValue(right, i64)))
      .getResult();
}
