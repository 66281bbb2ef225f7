//===- Kernel.h - Launching and exporting kernels ---------------*- C++ -*-===//

#ifndef TILE_LANGUAGE_KERNEL_H
#define TILE_LANGUAGE_KERNEL_H

#include "tile/Language/Device.h"
#include "tile/Language/Memory.h"

#include <cstring>
#include <functional>

namespace tilec {

/// The number of blocks along each axis.
struct Grid {
  int64_t x = 1, y = 1, z = 1;
};

/// The same inside a kernel, where sizes may be `Scalar`s.
struct TaskGrid {
  template <detail::Operand... Sizes>
    requires(sizeof...(Sizes) >= 1 && sizeof...(Sizes) <= 3)
  TaskGrid(const Sizes &...sizes) : sizes{detail::unwrap_position(sizes)...} {}

  detail::fe::Operands sizes;
};

struct KernelOptions {
  /// What messages and C headers call the parameters.
  std::vector<std::string> parameters = {};
  /// Hints for a GPU, as in Python. The compiler chooses where one is 0.
  int num_worker_warps = 0, num_stages = 0, num_ctas = 0;
  /// Where the host launches a kernel that spawns: how deep tasks may nest, and
  /// how many there may be at once. 0 stands for the default.
  int max_depth = 0, max_tasks = 0;
  /// Whether CUDA launches the tasks on a GPU.
  bool native_spawn = false;
};

/// A kernel, whatever its parameters. Copies share their compiled code.
class AnyKernel {
public:
  /// The kernel's IR as text, for any arguments.
  std::string to_mlir() const;

protected:
  struct Formal {
    detail::fe::DType dtype;
    /// Only an array has these.
    std::optional<int> rank = std::nullopt;
    detail::fe::DType size_type = {};
  };
  using Body = std::function<void(const detail::fe::Variables &)>;

  AnyKernel(std::string name, std::vector<Formal> formals, Body body,
            KernelOptions options, const detail::Place &place);

  void run(const Device &device, const Grid &grid,
           std::span<const int64_t> slots) const;
  void add_spawn(const TaskGrid &grid, const detail::fe::Variables &arguments,
                 bool after, const detail::Place &place) const;

private:
  struct State;
  std::shared_ptr<State> state;
};

namespace detail {

/// How the host passes a kernel's parameter of type `P`.
template <typename P>
struct Parameter {
  static_assert(sizeof(P) == 0,
                "expected a kernel's parameters to be Arrays and Scalars; "
                "capture a constant instead");
  using Argument = P;
};

template <typename T>
struct Parameter<Scalar<T>> {
  using Argument = T;
  using Traced = fe::Tile;
  template <typename Formal>
  static Formal describe() {
    return {dtype<T>};
  }

  static void pass(T value, std::vector<int64_t> &slots) {
    if constexpr (std::is_integral_v<T> && !std::is_same_v<T, bool>)
      slots.push_back(std::make_signed_t<T>(value));
    else
      std::memcpy(&slots.emplace_back(), &value, sizeof(T));
  }
};

template <typename T, int Rank, typename Size>
struct Parameter<Array<T, Rank, Size>> {
  using Argument = View<T, Rank>;
  using Traced = fe::Array;
  template <typename Formal>
  static Formal describe() {
    return {dtype<T>, Rank, dtype<Size>};
  }

  static void pass(const Argument &view, std::vector<int64_t> &slots) {
    slots.push_back(reinterpret_cast<intptr_t>(view.data));
    for (const auto &sizes : {view.shape, view.strides})
      for (int64_t size : sizes)
        slots.push_back(size);
  }
};

template <typename Result, typename... Parameters>
auto get_signature(const std::function<Result(Parameters...)> &)
    -> Result (*)(std::remove_cvref_t<Parameters>...);

} // namespace detail

template <typename Signature>
class Kernel {
  static_assert(!std::is_function_v<Signature>,
                "a kernel cannot return a value; store it to an array");
};

/// A function or lambda over `Array`s and `Scalar`s, which is called to build
/// the kernel whenever that has to be compiled. Threads may share it.
template <typename... Parameters>
class Kernel<void(Parameters...)> : public AnyKernel {
public:
  template <typename Function>
  Kernel(std::string name, Function function, KernelOptions options = {},
         detail::Place place = detail::Place::current())
      : AnyKernel(
            std::move(name),
            {detail::Parameter<Parameters>::template describe<Formal>()...},
            [function](const detail::fe::Variables &values) {
              call(function, values, std::index_sequence_for<Parameters...>());
            },
            std::move(options), place) {}

  /// Runs the kernel once for each point of `grid`, compiled for the strides,
  /// alignment and overlap that the arrays have. On a GPU it is only queued.
  void launch(const Device &device, const Grid &grid,
              const typename detail::Parameter<Parameters>::Argument
                  &...arguments) const {
    std::vector<int64_t> slots;
    (detail::Parameter<Parameters>::pass(arguments, slots), ...);
    run(device, grid, slots);
  }

  /// Inside a kernel, which may be this one: launches it once for the block,
  /// which goes on at once. It sees what the block has written so far.
  void spawn(const TaskGrid &grid, const Parameters &...arguments,
             detail::Place place = detail::Place::current()) const {
    add_spawn(grid, {arguments.get()...}, /*after=*/false, place);
  }

  /// As `spawn`, but it starts after the block's whole grid and all that this
  /// has spawned, and sees their writes.
  void spawn_after(const TaskGrid &grid, const Parameters &...arguments,
                   detail::Place place = detail::Place::current()) const {
    add_spawn(grid, {arguments.get()...}, /*after=*/true, place);
  }

private:
  template <typename Function, size_t... Numbers>
  static void call(const Function &function,
                   [[maybe_unused]] const detail::fe::Variables &values,
                   std::index_sequence<Numbers...>) {
    function(
        Parameters(std::get<typename detail::Parameter<Parameters>::Traced>(
            values[Numbers]))...);
  }
};

template <typename Function>
Kernel(std::string, Function function, KernelOptions = {})
    -> Kernel<std::remove_pointer_t<
        decltype(detail::get_signature(std::function(function)))>>;

/// If `path` ends in ".o", writes a bundle of `kernels` for `targets` there,
/// named for the file, and its C header beside it. If it ends in ".mlir",
/// writes their IR. `omp_runtime` is as tile-translate's --omp-runtime.
void export_kernels(const std::string &path,
                    const std::vector<AnyKernel> &kernels,
                    const std::vector<std::string> &targets = {"sm_90a",
                                                               "sm_80", "sm_75",
                                                               "cpu"},
                    const std::string &omp_runtime = {});

} // namespace tilec

#endif // TILE_LANGUAGE_KERNEL_H
