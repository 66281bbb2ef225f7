//===- LaunchDescription.h - How to launch compiled kernels -----*- C++ -*-===//
//
// The contract between the compiler and the runtime. It travels inside every
// artifact, as JSON in the global `tile_launch_description`. No LLVM is used.
//
// Arguments are passed in 64-bit *slots*. A number or pointer takes one; a view
// of rank n takes 1 + 2n: its base, extents and strides (in elements). Integers
// are sign-extended, except that i1 is 0 or 1; floats lie in the low bits.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_RUNTIME_LAUNCHDESCRIPTION_H
#define TILE_RUNTIME_LAUNCHDESCRIPTION_H

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace mlir::tile::runtime {

/// The NUL-terminated global that holds the description.
inline constexpr std::string_view kDescriptionSymbol =
    "tile_launch_description";

/// The most blocks that a grid may have, over all its axes, on any target.
inline constexpr int64_t kMaxBlocks = INT32_MAX;

enum class ParameterKind { Scalar, Pointer, View };

struct Parameter {
  std::string name;
  ParameterKind kind = ParameterKind::Scalar;
  /// As MLIR spells it: "i1", "index", "bf16".
  std::string elementType;
  int64_t elementBytes = 0;
  /// A view's extents; -1 where they are given at run time.
  std::vector<int64_t> shape;
  /// Whether the kernel may write through it.
  bool written = false;

  size_t getNumSlots() const { return 1 + 2 * shape.size(); }
};

/// What a variant assumed of one slot.
struct SlotCondition {
  int64_t slot = 0;
  /// A power of two.
  int64_t multipleOf = 1;
  int64_t min = INT64_MIN;
  int64_t max = INT64_MAX;
};

/// The content of a slot, or `constant` if `slot` is negative.
struct SlotValue {
  int64_t slot = -1;
  int64_t constant = 0;

  bool operator==(const SlotValue &) const = default;
};

/// How to build a TMA tensor map from the arguments. Axes are listed innermost
/// first, so the first stride is 1; elements past an edge read as zero bits.
struct TensorMapRecipe {
  int64_t elementBytes = 0;
  int64_t baseSlot = 0;
  std::vector<SlotValue> extents;
  /// In elements.
  std::vector<SlotValue> strides;
  std::vector<int64_t> box;
  /// 32, 64 or 128; 0 for none.
  int64_t swizzleBytes = 0;
  /// Whether a load rounds each f32 to tf32.
  bool rounds = false;

  bool operator==(const TensorMapRecipe &) const = default;
};

/// How the blocks of a GPU function depend on one another.
enum class Cooperation : uint8_t {
  None,
  /// They meet at barriers, so all must run at once.
  GridBarrier,
  /// They take tasks from a queue: launch as many as the device runs at once.
  Queue,
  /// They launch more through CUDA's device runtime, which must be linked in.
  DeviceLaunch,
};

/// The workspace of a function that spawns starts with this many bytes of text,
/// which are empty unless the launch has failed.
inline constexpr size_t kReportBytes = 1024;

/// A GPU function takes each slot at its natural width, then the three sizes of
/// the grid as i32, then each tensor map by value, then the address of its
/// workspace if it has one. It is launched along x alone, and works out its
/// position in the grid by itself.
struct GpuLaunch {
  int64_t threads = 0;
  /// Dynamic shared memory.
  int64_t sharedBytes = 0;
  /// If set, the function loops over the grid: launch no more CUDA blocks than
  /// the device runs at once. Otherwise launch one for each point of the grid.
  bool persistent = false;
  std::vector<TensorMapRecipe> tensorMaps;
  /// If set, and the grid's first size is even, clusters may have two blocks.
  bool paired = false;
  /// If set, the function itself waits for the stream's earlier work.
  bool startsEarly = false;
  /// If set, the kernel asked for pairs even where they would not pay.
  bool wantsPairs = false;
  /// If set, the function takes the slots alone, and is launched on the grid as
  /// it is.
  bool standalone = false;

  Cooperation cooperation = Cooperation::None;
  /// Global memory that a launch has to itself, and how much of its start must
  /// be zero.
  int64_t workspaceBytes = 0, zeroedBytes = 0;
  /// For `DeviceLaunch`: the function that tasks run, with the same shared
  /// memory, and how many launches of it may be pending.
  std::string taskSymbol = {};
  int64_t pendingLaunches = 0;
};

/// A CPU function. `grid` holds three sizes. It checks the processor and its
/// own assumptions, and returns a `TileStatus`.
using CpuFunction = int32_t (*)(const int64_t *slots, const int64_t *grid);

/// One compiled form of a kernel.
struct Variant {
  std::string symbol;
  std::vector<SlotCondition> conditions;
  /// Pairs of view parameters whose memory must not overlap.
  std::vector<std::pair<int64_t, int64_t>> disjoint;
  std::optional<GpuLaunch> gpu;
  /// The blocks that meet at a cluster barrier. It divides the grid's first
  /// size.
  int64_t clusterSize = 1;
};

struct Kernel {
  std::string name;
  std::vector<Parameter> parameters;
  /// A launch takes the first whose assumptions hold.
  std::vector<Variant> variants;
};

struct LaunchDescription {
  /// "cpu", or a GPU architecture such as "sm_90a".
  std::string target;
  std::vector<Kernel> kernels;
};

std::string toJson(const LaunchDescription &description);

/// Reads and validates a description; on failure, says why in `error`.
std::optional<LaunchDescription> parseLaunchDescription(std::string_view json,
                                                        std::string &error);

} // namespace mlir::tile::runtime

#endif // TILE_RUNTIME_LAUNCHDESCRIPTION_H
