//===- Construct.cpp - An OpenMP construct, as rules see it ---------------===//

#include "Construct.h"
#include "tile/Dialect/OpenMP/Transforms/Utils.h"

#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::tile::openmp;

Datum tile::openmp::toDatum(Value value) {
  APInt bits;
  if (!value.getType().isInteger() ||
      !matchPattern(value, m_ConstantInt(&bits)) || bits.getBitWidth() > 64)
    return value;
  return bits.getBitWidth() == 1 ? int64_t(bits.isOne()) : bits.getSExtValue();
}

namespace {
/// Each `add` leaves out a clause that the operation does not have.
struct ClauseReader {
  void add(const char *name, Value value) {
    if (value)
      construct.clauses[name] = toDatum(value);
  }

  void add(const char *name, uint64_t number) {
    if (number)
      construct.clauses[name] = int64_t(number);
  }

  template <typename Enum>
  void add(const char *name, std::optional<Enum> choice) {
    if (choice)
      construct.clauses[name] = omp::stringifyEnum(*choice).str();
  }

  void read(omp::ParallelOp op) {
    construct.name = "parallel";
    add("num_threads", op.getNumThreads());
    add("if", op.getIfExpr());
    add("proc_bind", op.getProcBindKind());
    add("allocate", op.getAllocateVars().size());
  }

  void read(omp::WsloopOp op) {
    construct.name = "loop";
    add("schedule", op.getScheduleKind());
    add("chunk", op.getScheduleChunk());
    if (op.getScheduleMod() != omp::ScheduleModifier::none)
      add("modifier", op.getScheduleMod());
    add("nowait", op.getNowait());
    add("order", op.getOrder());
    add("allocate", op.getAllocateVars().size());
    add("linear", op.getLinearVars().size());
    add("ordered", op.getOrdered().has_value());
    add("simd", op.getScheduleSimd() || op.getNestedWrapper());
    add("tile",
        cast<omp::LoopNestOp>(op.getWrappedLoop()).getTileSizes().has_value());
  }

  void read(omp::BarrierOp) { construct.name = "barrier"; }
  void read(omp::MasterOp) { construct.name = "master"; }

  void read(omp::CriticalOp op) {
    construct.name = op.getName() == kReductionLock ? "reduction" : "critical";
    if (!op.getName() || op.getName() == kReductionLock)
      return;
    StringRef name = *op.getName();
    name.consume_front(kCriticalPrefix);
    construct.clauses["name"] = name.str();
    add("hint", SymbolTable::lookupNearestSymbolFrom<omp::CriticalDeclareOp>(
                    op, op.getNameAttr())
                    .getHint());
  }

  template <typename Op>
  void read(Op op) {
    construct.name = "atomic";
    add("memory_order", op.getMemoryOrder());
    add("hint", op.getHint());
  }

  void read(omp::SingleOp op) {
    construct.name = "single";
    add("nowait", op.getNowait());
    add("allocate", op.getAllocateVars().size());
    add("copyprivate", op.getCopyprivateVars().size());
  }

  void read(omp::MaskedOp op) {
    construct.name = "master";
    add("filter", op.getFilteredThreadId());
  }

  void read(omp::TaskOp op) {
    construct.name = "task";
    add("if", op.getIfExpr());
    add("final", op.getFinal());
    add("untied", op.getUntied());
    add("mergeable", op.getMergeable());
    add("priority", op.getPriority());
    add("allocate", op.getAllocateVars().size());
    add("depend", op.getDependVars().size());
    add("detach", op.getEventHandle());
    add("in_reduction", op.getInReductionVars().size());
  }

  void read(omp::TaskwaitOp op) {
    construct.name = "taskwait";
    add("depend", op.getDependVars().size());
    add("nowait", op.getNowait());
  }

  Construct construct;
};
} // namespace

FailureOr<Construct> Construct::describe(Operation *op) {
  ClauseReader reader;
  llvm::TypeSwitch<Operation *>(op)
      .Case<omp::ParallelOp, omp::WsloopOp, omp::BarrierOp, omp::CriticalOp,
            omp::AtomicReadOp, omp::AtomicWriteOp, omp::AtomicUpdateOp,
            omp::AtomicCaptureOp, omp::SingleOp, omp::MasterOp, omp::MaskedOp,
            omp::TaskOp, omp::TaskwaitOp>(
          [&](auto known) { reader.read(known); });
  if (reader.construct.name.empty())
    return emitError(op->getLoc(), "rules cannot lower '")
           << op->getName() << "'";
  return reader.construct;
}

std::string Construct::str() const {
  std::string text = ("'" + name + "'").str();
  for (const auto &[clause, value] : clauses) {
    text += (clause == clauses.begin()->first ? " with " : ", ") + clause;
    if (const auto *choice = std::get_if<std::string>(&value))
      text += " = \"" + *choice + "\"";
  }
  return text;
}
