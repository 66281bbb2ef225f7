//===- Program.h - Running and predicting nested programs -------*- C++ -*-===//

#ifndef TILE_NEST_PROGRAM_H
#define TILE_NEST_PROGRAM_H

#include "tile/Dialect/Nest/IR/Nest.h"
#include "tile/Nest/Cost.h"
#include "tile/Nest/Error.h"
#include "tile/Nest/Session.h"

namespace mlir::tile::nest {

class Kernel;

/// Gives an object for "cpu" or "cpu:NAME", or else PTX, from a module's text.
using Compiler = std::function<std::string(const std::string &text,
                                           const std::string &architecture)>;

/// The compiler, with no cache.
std::string compileAfresh(const std::string &text,
                          const std::string &architecture);

struct RunOptions {
  /// How many seconds a rank waits for the others.
  double timeout = 1800;
  /// Is asked often, on the calling thread alone, and makes the run fail.
  std::function<bool()> shouldStop = nullptr;
};

/// For a rank that cannot start the run that the others are starting: has them
/// fail too.
void abandonRun(const std::string &cause, const RunOptions &options = {});

class Program {
public:
  /// Checks the module of `op`, which must outlive this and stay as it is.
  /// `compiler` is called from any thread, once for each variant of a kernel.
  explicit Program(ProgramOp op, const Compiler &compiler = compileAfresh);
  ~Program();

  /// The arguments' arrays are on the host. Every rank must call it.
  void run(Session &session, ArrayRef<Argument> arguments,
           const RunOptions &options = {});

  /// For any machine; the other ranks of `peers` are taken to have the same
  /// arguments.
  Prediction predict(const machine::Site &top,
                     ArrayRef<Argument> arguments) const;

  ProgramOp getOp() const { return op; }
  /// Differs for any two programs of a process.
  int64_t getSerial() const { return serial; }
  Kernel &getKernel(LaunchOp launch) const;
  /// The arrays and parts that nothing uses after `user`.
  ArrayRef<Value> getLastUsed(Operation *user) const;
  /// What the body takes from outside it.
  ArrayRef<Value> getCaptured(PardoOp pardo) const;

private:
  void noteLastUses(Block &block);

  ProgramOp op;
  int64_t serial;
  /// Of what it does, wherever it came from and whatever its hints.
  uint64_t digest;
  DenseMap<StringAttr, std::unique_ptr<Kernel>> kernels;
  DenseMap<Operation *, SmallVector<Value>> lastUsed, captured;
};

} // namespace mlir::tile::nest

#endif // TILE_NEST_PROGRAM_H
