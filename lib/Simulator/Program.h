//===- Program.h - A loaded PTX module --------------------------*- C++ -*-===//

#ifndef TILE_SIMULATOR_PROGRAM_H
#define TILE_SIMULATOR_PROGRAM_H

#include "GlobalMemory.h"
#include "Support.h"

#include <array>
#include <functional>
#include <map>
#include <optional>
#include <set>

namespace mlir::tile::simulator {

class Warp;
struct Module;

struct Architecture {
  std::string_view name;
  /// 86 for sm_86.
  unsigned version;
  /// The most shared memory that one block can have.
  uint64_t sharedBytes;
};

enum class Space { Generic, Global, Shared, Cluster, Local, Constant, Param };

/// What `cvta` adds to an address in `space` to make it generic.
constexpr uint64_t getWindow(Space space) {
  if (space == Space::Generic || space == Space::Global)
    return 0;
  return uint64_t(space == Space::Cluster ? Space::Shared : space)
         << GlobalMemory::regionBits;
}

/// As on the hardware, a block's shared memory starts past a reserved kilobyte,
/// and the top byte of a shared address is the block's rank in its cluster.
constexpr uint32_t firstSharedAddress = 1024;
constexpr unsigned sharedRankShift = 24;

/// Names 32 values of 64 bits, one for each lane of a warp. Every operand is a
/// row: registers, special registers and constants alike. The bits above a
/// value's width mean nothing, so it is readers that truncate.
using Row = uint32_t;

/// Receives results that are discarded, and stands for an absent operand.
constexpr Row noRow = 0;

struct Predicate {
  Row row = noRow;
  bool negated = false;
};

/// Carries out an instruction for some lanes of a warp.
using Action = std::function<void(Warp &, LaneMask)>;

/// Where the lanes of a warp must be for an instruction to run.
enum class Rendezvous {
  None,
  SameInstruction,
  // Lanes may meet at different instructions of one of these kinds.
  WarpBarrier,
  BlockBarrier,
  ClusterArrive,
  ClusterWait,
};

struct Instruction {
  enum Kind {
    Plain,
    /// Copies one register, which the assembler can do by renaming it.
    Move,
    /// Sets one register to a constant.
    Constant,
    Wgmma,
    Branch,
    Exit
  };

  Action action;
  Kind kind = Plain;
  Predicate guard;
  Rendezvous rendezvous = Rendezvous::None;
  /// The lanes that take part in the rendezvous; all of them if absent.
  Row members = noRow;

  bool isBranchTarget = false;
  /// The position in reverse post-order. Running the lowest first lets lanes
  /// that parted catch each other up.
  uint32_t rank = 0;
  /// Chooses among several targets.
  Row selector = noRow;
  std::vector<uint32_t> targets;

  std::vector<Row> reads, writes;

  std::string_view opcode;
  unsigned ptxLine = 0;
  struct Source {
    uint64_t file = 0, line = 0, column = 0;
  } source;
};

/// A row that holds a value from the moment that a warp starts.
struct Preset {
  Row row;
  std::function<uint64_t(const Warp &, unsigned lane)> compute;
};

struct Kernel {
  struct Parameter {
    uint64_t offset, size;
  };
  using Extents = std::array<uint64_t, 3>;

  const Module *module = nullptr;
  std::string_view name;
  std::vector<Parameter> parameters;
  uint64_t parameterBytes = 0;

  std::optional<Extents> requiredThreads, mostThreads;
  uint64_t clusterSize = 1;
  bool hasExplicitCluster = false;
  uint64_t leastResidentBlocks = 1;
  std::optional<uint64_t> mostRegisters;

  uint64_t localBytes = 0;
  /// Static shared memory, padded to the alignment of the dynamic part.
  uint64_t staticSharedBytes = 0;
  uint64_t allowedDynamicSharedBytes = 0;

  Row rowCount = noRow + 1;
  std::map<uint64_t, Row> constants;
  std::vector<Preset> presets;
  /// Holds the carry of extended-precision arithmetic.
  Row carry = addRow();
  std::vector<Instruction> code;
  bool hasWgmma = false;
  /// The addresses and expected values of every `atom.cas`.
  std::set<Row> swapOperands;

  Row addRow() { return rowCount++; }
  Row getConstant(uint64_t value);

  /// Sets `rank` and `isBranchTarget` throughout `code`.
  void analyzeControlFlow();

  /// Such as "add.mlir:3:8 (PTX line 40)".
  std::string describeLocation(const Instruction &instruction) const;
};

struct Module {
  explicit Module(GlobalMemory &memory) : memory(memory) {}
  Module(const Module &) = delete;
  ~Module();

  GlobalMemory &memory;
  /// The PTX, which names and opcodes point into.
  std::string text;
  std::map<uint64_t, std::string> files;
  std::vector<std::byte> constantBank;
  std::vector<uint64_t> globalVariables;
  std::map<std::string_view, Kernel> kernels;
};

} // namespace mlir::tile::simulator

#endif // TILE_SIMULATOR_PROGRAM_H
