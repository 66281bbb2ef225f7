//===- Expander.cpp - Choosing a rule, and running its statements ---------===//

#include "Expander.h"
#include "tile/Dialect/OpenMP/Transforms/Utils.h"

#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace mlir::tile::openmp;

Expander::Expander(const RuleSet &rules, Symbols &symbols, Operation *op)
    : rules(rules), symbols(symbols), op(op), builder(op->getLoc(), op),
      i64(builder.getI64Type()),
      pointer(builder.getType<LLVM::LLVMPointerType>()) {}

std::monostate Expander::fail(Location location, const Twine &message) {
  if (!std::exchange(hasFailed, true))
    emitError(location, message).attachNote(op->getLoc()) << "in lowering this";
  return {};
}

LogicalResult Expander::findProperties(Bindings &properties) {
  if (auto loop = dyn_cast<omp::WsloopOp>(op)) {
    nest =
        LoopNest::count(builder, cast<omp::LoopNestOp>(loop.getWrappedLoop()));
    if (!nest)
      return failure();
    properties["count"] = nest->getCount();
  } else if (construct.name == "atomic") {
    Type type = atomic.emplace(op).getType();
    if (!LLVM::isCompatibleType(type))
      return emitError(op->getLoc(), "expected a type of LLVM's, got ") << type;
    properties["bytes"] = symbols.getSize(type);
    properties["native"] =
        int64_t(atomic->isNative(symbols.getSizeType().getWidth()));
  } else if (isa<omp::ParallelOp, omp::TaskOp>(op)) {
    FailureOr<SmallVector<Value>> copied =
        isa<omp::TaskOp>(op) ? expandTaskSharing(op) : SmallVector<Value>();
    if (failed(copied) ||
        !(captures = Captures::find(op->getRegion(0), *copied, symbols)))
      return failure();
    builder.setInsertionPoint(op);
    properties["capture_bytes"] = captures->getBytes();
  }
  if (isa<omp::ParallelOp>(op)) {
    properties["captures"] = CaptureList();
    properties["capture_count"] = int64_t(captures->size());
  }
  return success();
}

bool Expander::covers(const Definition &rule) {
  if (rule.name != construct.name)
    return false;
  size_t numListed = 0;
  for (const Parameter &parameter : rule.parameters) {
    bool isGiven = construct.clauses.contains(parameter.name);
    if (!isGiven && !parameter.fallback)
      return false;
    numListed += isGiven;
    scope[parameter.name] = isGiven ? construct.clauses.at(parameter.name)
                                    : evaluate(*parameter.fallback).datum;
  }
  if (numListed < construct.clauses.size())
    return false;
  return !rule.guard ||
         getKnown<int64_t>(
             {toCondition(evaluate(*rule.guard)), rule.guard->location},
             "a guard that is known at compile time");
}

LogicalResult Expander::lowerConstruct() {
  FailureOr<Construct> described = Construct::describe(op);
  if (failed(described))
    return failure();
  construct = *described;
  if (op->getNumRegions() && op->getRegion(0).empty())
    return emitError(op->getLoc(), "expected a construct with a body");
  Bindings properties;
  if (failed(findProperties(properties)))
    return failure();
  Block *rest = splitAtInsertionPoint(builder);
  for (const Definition &rule : rules.rules) {
    scope = properties;
    if (!covers(rule) && !hasFailed)
      continue;
    expand(rule.body);
    if (!hasPlacedBody && (op->getNumRegions() || atomic))
      fail(rule.location, "this rule leaves out the construct's code");
    if (hasUnpacked && !hasPacked)
      fail(rule.location, "this rule unpacks what it has not packed");
    LLVM::BrOp::create(builder, rest);
    if (!hasFailed)
      op->erase();
    return failure(hasFailed);
  }
  LLVM::BrOp::create(builder, rest);
  return emitError(op->getLoc(), "the OpenMP runtime has no rule for ")
         << construct.str();
}

LogicalResult Expander::replaceCall(const Definition &replacement) {
  auto call = cast<LLVM::CallOp>(op);
  if (call.getArgOperands().size() != replacement.parameters.size())
    return emitError(op->getLoc(), "expected ")
           << replacement.parameters.size() << " arguments for '"
           << replacement.name << "', got " << call.getArgOperands().size();
  for (auto [parameter, value] :
       llvm::zip(replacement.parameters, call.getArgOperands()))
    scope[parameter.name] = toDatum(value);
  Block *rest = splitAtInsertionPoint(builder);
  Argument result = {expand(replacement.body), replacement.location};
  if (Value old = call.getResult())
    old.replaceAllUsesWith(toValue(result, old.getType()));
  LLVM::BrOp::create(builder, rest);
  op->erase();
  return failure(hasFailed);
}

Block *Expander::addBlock() {
  Block *current = builder.getInsertionBlock();
  return current->splitBlock(current->end());
}

void Expander::expandInto(Block *block, ArrayRef<Statement> body, Block *next) {
  // What a branch unpacks is not there outside it.
  llvm::SaveAndRestore restore(received);
  builder.setInsertionPointToEnd(block);
  expand(body);
  LLVM::BrOp::create(builder, next);
}

Datum Expander::expand(ArrayRef<Statement> block) {
  llvm::SaveAndRestore restoreDepth(depth, depth + 1);
  llvm::SaveAndRestore restoreScope(scope);
  for (const Statement &statement : block) {
    if (hasFailed)
      break;
    if (statement.kind == Statement::Return)
      return evaluate(*statement.value).datum;
    expand(statement);
  }
  return {};
}

void Expander::expand(const Statement &statement) {
  if (statement.kind == Statement::Outline)
    return expandOutline(statement);
  if (statement.kind == Statement::While)
    return expandWhile(statement);

  Argument value = evaluate(*statement.value);
  if (statement.kind == Statement::Let) {
    scope[statement.name] = value.datum;
  } else if (statement.kind == Statement::If) {
    expandIf(statement, toCondition(value));
  } else if (statement.kind != Statement::Evaluate) {
    if (statement.kind == Statement::Var) {
      Type type = getType(statement.type);
      scope[statement.name] = Variable{allocate(builder, type), type};
    }
    Datum target = lookUp(statement.name, statement.location);
    if (const auto *variable = std::get_if<Variable>(&target))
      LLVM::StoreOp::create(builder, toValue(value, variable->type),
                            variable->address);
  }
}

void Expander::expandIf(const Statement &statement, const Datum &condition) {
  if (const auto *known = std::get_if<int64_t>(&condition))
    return (void)expand(*known ? statement.body : statement.otherwise);
  Block *after = addBlock(), *no = addBlock(), *yes = addBlock();
  LLVM::CondBrOp::create(builder, std::get<Value>(condition), yes, no);
  expandInto(yes, statement.body, after);
  expandInto(no, statement.otherwise, after);
  builder.setInsertionPointToEnd(after);
}

void Expander::expandWhile(const Statement &statement) {
  Block *after = addBlock(), *body = addBlock(), *header = addBlock();
  LLVM::BrOp::create(builder, header);
  builder.setInsertionPointToEnd(header);
  Argument goesOn = {toCondition(evaluate(*statement.value)),
                     statement.location};
  LLVM::CondBrOp::create(builder, toValue(goesOn, builder.getI1Type()), body,
                         after);
  expandInto(body, statement.body, header);
  builder.setInsertionPointToEnd(after);
}

void Expander::expandOutline(const Statement &statement) {
  SmallVector<Type> types;
  for (const Parameter &parameter : statement.parameters)
    types.append(parameter.type.empty() ? captures->size() : 1,
                 parameter.type.empty() ? pointer : getType(parameter.type));
  Type result = getType(statement.type);
  LLVM::LLVMFuncOp function = symbols.addFunction(
      op->getParentOfType<LLVM::LLVMFuncOp>(), statement.name,
      LLVM::LLVMFunctionType::get(result, types), op->getLoc());

  OpBuilder::InsertionGuard guard(builder);
  llvm::SaveAndRestore restore(received, {});
  builder.setInsertionPointToEnd(&function.front());
  Bindings outer = scope;
  ValueRange arguments = function.getArguments();
  for (const Parameter &parameter : statement.parameters) {
    size_t number = parameter.type.empty() ? captures->size() : 1;
    if (parameter.type.empty())
      received = captures->fromArguments(builder, arguments.take_front(number));
    else
      scope[parameter.name] = arguments.front();
    arguments = arguments.drop_front(number);
  }
  expand(statement.body);
  SmallVector<Value> zero;
  if (!statement.type.empty())
    zero.push_back(LLVM::ZeroOp::create(builder, result));
  LLVM::ReturnOp::create(builder, zero);
  scope = std::move(outer);
  scope[statement.name] = FlatSymbolRefAttr::get(function);
}
