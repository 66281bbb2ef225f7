//===- NestedMachine.cpp - What tile-run runs a program on ----------------===//

#include "Machine.h"
#include "Support.h"
#include "tile/Nest/Program.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::tools;

static LogicalResult reportingErrors(MLIRContext *context,
                                     function_ref<void()> action) {
  try {
    action();
    return success();
  } catch (const nest::Error &error) {
    if (error.positions.empty())
      return reportError(error.what());
    auto [file, line, column] = error.positions.front();
    return emitError(FileLineColLoc::get(context, file, line, column),
                     error.what());
  }
}

namespace {
class NestedMachine : public Loaded {
public:
  NestedMachine(nest::ProgramOp op, const std::string &target)
      : program(op), session(nest::getDefaultMachine(), target) {}

  LogicalResult bind(size_t, ArrayRef<Argument> given) override {
    for (const Argument &argument : given)
      arguments.push_back({argument.getSlots(
          argument.array ? reinterpret_cast<uintptr_t>(
                               argument.array->storage->getBufferStart())
                         : 0)});
    return success();
  }

  LogicalResult run(const runtime::Grid &, unsigned times) override {
    return reportingErrors(program.getOp().getContext(), [&] {
      while (times--)
        program.run(session, arguments);
    });
  }

  bool hasResults() const override {
    return program.getOp().getPeers() || nest::getRank() == 0;
  }

private:
  nest::Program program;
  nest::Session session;
  SmallVector<nest::Argument> arguments;
};
} // namespace

std::unique_ptr<Loaded> tools::loadNested(nest::ProgramOp program,
                                          const std::string &target) {
  std::unique_ptr<Loaded> machine;
  (void)reportingErrors(program.getContext(), [&] {
    machine = std::make_unique<NestedMachine>(program, target);
  });
  return machine;
}
