//===- Statements.cpp - C's statements and declarations -------------------===//

#include "FunctionImporter.h"

#include "clang/AST/Attr.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace mlir::tile::c;

FunctionImporter::FunctionImporter(Globals &globals)
    : globals(globals), ast(globals.ast), types(globals.types),
      builder(globals.locate({}), types.pointer.getContext()) {}

void FunctionImporter::importBody(const clang::FunctionDecl *function,
                                  LLVM::LLVMFuncOp op) {
  if (function->UsesFPIntrin() || function->hasAttr<clang::StrictFPAttr>())
    throw Unsupported{{}, "access to the floating-point environment"};
  builder.setLoc(op.getLoc());
  builder.setInsertionPointToEnd(op.addEntryBlock(builder));
  for (auto [parameter, value] :
       llvm::zip_equal(function->parameters(), op.getArguments())) {
    Place place = allocate(parameter->getType());
    store(value, place);
    addresses[parameter] = place.address;
    evaluateLengths(parameter->getOriginalType());
  }
  import(function->getBody());
  // `main` returns 0 here, and another function's result may not be used.
  SmallVector<Value> results;
  if (!function->getReturnType()->isVoidType())
    results.push_back(getConstant(op.getFunctionType().getReturnType(), 0));
  LLVM::ReturnOp::create(builder, results);
}

Block *FunctionImporter::addBlock() {
  return &builder.getBlock()->getParent()->emplaceBlock();
}

void FunctionImporter::continueIn(Block *block) {
  LLVM::BrOp::create(builder, block);
  block->moveBefore(block->getParent(), block->getParent()->end());
  builder.setInsertionPointToEnd(block);
}

void FunctionImporter::jumpTo(JumpTarget target) {
  if (savedStacks.size() > target.numSavedStacks)
    LLVM::StackRestoreOp::create(builder, savedStacks[target.numSavedStacks]);
  LLVM::BrOp::create(builder, target.block);
  builder.setInsertionPointToEnd(addBlock());
}

void FunctionImporter::inScope(function_ref<void()> work) {
  size_t outer = savedStacks.size(), numLive = liveVariables.size();
  work();
  while (liveVariables.size() > numLive)
    LLVM::LifetimeEndOp::create(builder, liveVariables.pop_back_val());
  if (savedStacks.size() > outer)
    LLVM::StackRestoreOp::create(builder, savedStacks[outer]);
  savedStacks.truncate(outer);
}

void FunctionImporter::import(const clang::Stmt *statement) {
  if (statement)
    at(statement, [&] { importStatement(statement); });
}

void FunctionImporter::importStatement(const clang::Stmt *statement) {
  if (const auto *expression = dyn_cast<Expr>(statement))
    return discard(expression);
  if (const auto *directive = dyn_cast<Directive>(statement))
    return inScope([&] { importDirective(directive); });
  if (const auto *block = dyn_cast<clang::CompoundStmt>(statement))
    return inScope([&] {
      for (const clang::Stmt *inner : block->body())
        import(inner);
    });
  if (const auto *group = dyn_cast<clang::DeclStmt>(statement)) {
    for (const clang::Decl *declaration : group->decls())
      blame(declaration->getLocation(),
            [&] { importDeclaration(declaration); });
    return;
  }
  if (const auto *branch = dyn_cast<clang::IfStmt>(statement))
    return importIf(branch);
  if (const auto *loop = dyn_cast<clang::ForStmt>(statement))
    return inScope([&] {
      import(loop->getInit());
      importLoop(loop->getCond(), loop->getInc(), loop->getBody(), true);
    });
  if (const auto *loop = dyn_cast<clang::WhileStmt>(statement))
    return importLoop(loop->getCond(), nullptr, loop->getBody(), true);
  if (const auto *loop = dyn_cast<clang::DoStmt>(statement))
    return importLoop(loop->getCond(), nullptr, loop->getBody(), false);
  if (const auto *choice = dyn_cast<clang::SwitchStmt>(statement))
    return importSwitch(choice);
  if (const auto *label = dyn_cast<clang::SwitchCase>(statement)) {
    if (cases.at(label)->getParent() != builder.getBlock()->getParent())
      throw Unsupported{{}, "a jump into a construct"};
    continueIn(cases.at(label));
    return import(label->getSubStmt());
  }
  if (const auto *exit = dyn_cast<clang::LoopControlStmt>(statement)) {
    JumpTarget target = isa<clang::BreakStmt>(exit) ? onBreak : onContinue;
    if (exit->hasLabelTarget() || !target.block ||
        target.block->getParent() != builder.getBlock()->getParent())
      throw Unsupported{{}, "this jump"};
    return jumpTo(target);
  }
  if (const auto *exit = dyn_cast<clang::ReturnStmt>(statement)) {
    if (!isa<LLVM::LLVMFuncOp>(builder.getBlock()->getParentOp()))
      throw Unsupported{{}, "a return from within a construct"};
    Value value = exit->getRetValue() ? evaluate(exit->getRetValue()) : nullptr;
    LLVM::ReturnOp::create(builder, value);
    return builder.setInsertionPointToEnd(addBlock());
  }
  // Attributes of statements are hints.
  if (const auto *marked = dyn_cast<clang::AttributedStmt>(statement))
    return import(marked->getSubStmt());
  if (isa<clang::GotoStmt, clang::IndirectGotoStmt, clang::LabelStmt>(
          statement))
    throw Unsupported{{}, "'goto' or its label"};
  if (isa<clang::AsmStmt>(statement))
    throw Unsupported{{}, "inline assembly"};
  if (!isa<clang::NullStmt>(statement))
    throw Unsupported{{}, "this kind of statement"};
}

void FunctionImporter::importDeclaration(const clang::Decl *declaration) {
  if (const auto *name = dyn_cast<clang::TypedefNameDecl>(declaration))
    return evaluateLengths(name->getUnderlyingType());
  if (isa<clang::TagDecl, clang::FunctionDecl, clang::StaticAssertDecl>(
          declaration))
    return;
  const auto *variable = dyn_cast<clang::VarDecl>(declaration);
  if (!variable)
    throw Unsupported{{}, "this kind of declaration"};
  globals.checkAttributes(variable);
  evaluateLengths(variable->getType());
  if (!variable->hasLocalStorage())
    return;
  Place place =
      allocate(variable->getType(), ast.getDeclAlign(variable).getQuantity());
  addresses[variable] = place.address;
  if (!isInSwitch && !place.type->isScalarType() &&
      !place.type->isVariableArrayType())
    LLVM::LifetimeStartOp::create(builder,
                                  liveVariables.emplace_back(place.address));
  if (variable->getInit())
    initialize(place, variable->getInit());
}

void FunctionImporter::importIf(const clang::IfStmt *statement) {
  auto branch = [&](const clang::Stmt *body) {
    return [this, body] { return import(body), Value(); };
  };
  choose(evaluateCondition(statement->getCond()), branch(statement->getThen()),
         branch(statement->getElse()));
}

void FunctionImporter::importLoop(const Expr *condition, const Expr *step,
                                  const clang::Stmt *body, bool testsFirst) {
  Block *test = addBlock(), *start = addBlock();
  Block *latch = addBlock(), *exit = addBlock();
  LLVM::BrOp::create(builder, testsFirst ? test : start);
  builder.setInsertionPointToEnd(test);
  if (condition)
    LLVM::CondBrOp::create(builder, evaluateCondition(condition), start, exit);
  else
    LLVM::BrOp::create(builder, start);
  builder.setInsertionPointToEnd(start);
  {
    llvm::SaveAndRestore restoreBreak(onBreak, {exit, savedStacks.size()});
    llvm::SaveAndRestore restoreContinue(onContinue,
                                         {latch, savedStacks.size()});
    import(body);
  }
  continueIn(latch);
  import(step);
  LLVM::BrOp::create(builder, test);
  exit->moveBefore(exit->getParent(), exit->getParent()->end());
  builder.setInsertionPointToEnd(exit);
}

void FunctionImporter::importSwitch(const clang::SwitchStmt *statement) {
  Value value = evaluate(statement->getCond());
  Block *exit = addBlock(), *otherwise = exit;
  SmallVector<APInt> numbers;
  SmallVector<Block *> blocks;
  for (const clang::SwitchCase *label = statement->getSwitchCaseList(); label;
       label = label->getNextSwitchCase()) {
    Block *block = cases[label] = addBlock();
    const auto *numbered = dyn_cast<clang::CaseStmt>(label);
    if (!numbered) {
      otherwise = block;
      continue;
    }
    if (numbered->caseStmtIsGNURange())
      throw Unsupported{label->getBeginLoc(), "a range of cases"};
    numbers.push_back(numbered->getLHS()->EvaluateKnownConstInt(ast).extOrTrunc(
        value.getType().getIntOrFloatBitWidth()));
    blocks.push_back(block);
  }
  LLVM::SwitchOp::create(builder, value, otherwise, ValueRange(), numbers,
                         blocks, SmallVector<ValueRange>(blocks.size()));
  builder.setInsertionPointToEnd(addBlock());
  llvm::SaveAndRestore restore(onBreak, {exit, savedStacks.size()});
  llvm::SaveAndRestore restoreSwitch(isInSwitch, true);
  import(statement->getBody());
  continueIn(exit);
}
