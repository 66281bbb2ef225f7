//===- Kernel.cpp - Building, compiling and launching on demand -----------===//

#include "tile/Language/Kernel.h"
#include "Support.h"
#include "Tracer.h"
#include "tile/Runtime/CudaDevice.h"
#include "tile/Target/CPU/ObjectLoader.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/BuryPointer.h"
#include "llvm/Support/FormatVariadic.h"

#include <map>
#include <mutex>

using namespace mlir::tile;
using namespace tilec;
using namespace tilec::detail;
using runtime::GpuDriver;

namespace {
/// What a compilation may assume of an array.
struct Assumption {
  runtime::ViewFacts facts;
  bool isAlone = false;
};
using Assumptions = llvm::SmallVector<Assumption, 8>;
} // namespace

struct AnyKernel::State {
  void build(Tracer &tracer, llvm::ArrayRef<Assumption> assumptions) const;
  std::string trace(llvm::ArrayRef<Assumption> assumptions) const;
  Assumptions observe(std::span<const int64_t> slots, bool forGpu) const;
  std::shared_ptr<runtime::Module> load(const Device &device,
                                        const Assumptions &assumptions) const;

  std::string name;
  std::vector<Formal> formals;
  Body body;
  KernelOptions options;
  Place place;

  std::mutex mutex = {};
  std::map<std::pair<GpuDriver *, llvm::SmallVector<int64_t, 8>>,
           std::shared_ptr<runtime::Module>>
      modules = {};
};

AnyKernel::AnyKernel(std::string name, std::vector<Formal> formals, Body body,
                     KernelOptions options, const Place &place) {
  std::vector<std::string> &names = options.parameters;
  if (names.empty())
    for (size_t number : llvm::seq(formals.size()))
      names.push_back(llvm::formatv("arg{0}", number));
  if (name.empty() || names.size() != formals.size() ||
      llvm::is_contained(names, ""))
    throw Error(llvm::formatv("{0}:{1}: error: expected a name for the kernel "
                              "and, if for any, for each of its {2} parameters",
                              place.file_name(), place.line(), formals.size()));
  state.reset(new State{std::move(name), std::move(formals), std::move(body),
                        std::move(options), place});
}

void AnyKernel::State::build(Tracer &tracer,
                             llvm::ArrayRef<Assumption> assumptions) const {
  fe::KernelBuilder &builder = tracer.builder;
  for (auto [hint, give] :
       {std::pair(options.num_worker_warps, &fe::KernelBuilder::setWarps),
        {options.num_stages, &fe::KernelBuilder::setStages},
        {options.num_ctas, &fe::KernelBuilder::setClusterSize},
        {options.max_depth, &fe::KernelBuilder::setMaxDepth},
        {options.max_tasks, &fe::KernelBuilder::setMaxTasks}})
    if (hint)
      (builder.*give)(hint);
  if (options.native_spawn)
    builder.setNativeSpawn();
  fe::Variables parameters;
  for (auto [formal, parameter, assumed] :
       llvm::zip_equal(formals, options.parameters, assumptions)) {
    if (!formal.rank) {
      parameters.emplace_back(builder.addScalar(parameter, formal.dtype));
      continue;
    }
    fe::Array array = builder.addArray(
        parameter, formal.dtype, fe::Shape(*formal.rank, fe::Array::kDynamic),
        formal.size_type);
    builder.setFacts(array, assumed.facts, assumed.isAlone);
    parameters.emplace_back(std::move(array));
  }
  body(parameters);
  tracer.check();
}

std::string
AnyKernel::State::trace(llvm::ArrayRef<Assumption> assumptions) const {
  Tracer tracer(name, place);
  try {
    build(tracer, assumptions);
    // Each may add more.
    for (size_t next = 0; next < tracer.spawned.size();)
      tracer.spawned[next++].build();
    return tracer.builder.finish();
  } catch (const fe::Error &error) {
    throw tracer.makeError(error.what());
  }
}

void AnyKernel::add_spawn(const TaskGrid &grid, const fe::Variables &arguments,
                          bool after, const Place &place) const {
  constexpr size_t kMostKernels = 256;
  fe::KernelBuilder &builder = at(place);
  Tracer &tracer = Tracer::getCurrent();
  auto found = std::ranges::find(tracer.spawned, state.get(),
                                 &Tracer::Spawned::identity);
  if (found == tracer.spawned.end()) {
    if (tracer.spawned.size() == kMostKernels)
      throw tracer.makeError(
          llvm::formatv("spawns lead to more than {0} different kernels; one "
                        "that recurses must "
                        "spawn the same Kernel, and not a new one",
                        kMostKernels));
    std::string name =
        llvm::formatv("{0}.{1}", state->name, tracer.spawned.size());
    auto build = [&tracer, name, own = state] {
      tracer.moveTo(own->place)
          .beginSpawnedKernel(name, {own->place.file_name(), own->place.line(),
                                     own->place.column()});
      own->build(tracer, Assumptions(own->formals.size()));
    };
    found = tracer.spawned.insert(found, {state.get(), name, build});
  }
  fe::spawn(builder, found->name, grid.sizes, arguments, after);
}

std::string AnyKernel::to_mlir() const {
  return state->trace(Assumptions(state->formals.size()));
}

Assumptions AnyKernel::State::observe(std::span<const int64_t> slots,
                                      bool forGpu) const {
  Assumptions assumptions(formals.size());
  llvm::SmallVector<runtime::AddressRange, 8> ranges(formals.size());
  for (auto [index, formal] : llvm::enumerate(formals)) {
    std::span<const int64_t> own = slots.first(1 + 2 * formal.rank.value_or(0));
    slots = slots.subspan(own.size());
    if (!formal.rank)
      continue;
    int64_t bytes = llvm::divideCeil(fe::getBitWidth(formal.dtype), 8);
    assumptions[index].facts = runtime::observeCoarseFacts(own, bytes, forGpu);
    ranges[index] = runtime::getAddressRange(own, bytes);
  }
  for (auto [assumption, range] : llvm::zip_equal(assumptions, ranges))
    assumption.isAlone = llvm::none_of(ranges, [&](const auto &other) {
      return &other != &range && other.overlaps(range);
    });
  return assumptions;
}

std::shared_ptr<runtime::Module>
AnyKernel::State::load(const Device &device,
                       const Assumptions &assumptions) const {
  std::vector<Source> sources = {{name, trace(assumptions)}};
  std::unique_ptr<runtime::Module> module;
  const std::shared_ptr<GpuDriver> &driver = device.get_driver();
  if (!driver) {
    const char *runtime = std::getenv("TILEC_OMP_RUNTIME");
    require(loadObjectModule(
        compileOrThrow(
            sources, {.variants = false, .ompRuntime = runtime ? runtime : ""}),
        module));
    return module;
  }
  std::string architecture;
  require(driver->getArchitecture(architecture));
  require(runtime::loadGpuModule(
      compileOrThrow(sources,
                     {.target = runtime::chooseArchitecture(architecture),
                      .output = OutputKind::Ptx,
                      .variants = false}),
      [driver](GpuDriver *&current) {
        current = driver.get();
        return runtime::Outcome();
      },
      module));
  if (!device.is_cuda())
    return module;
  // A queued launch, or a CUDA graph that captured one, may outlive the kernel.
  return {module.release(),
          [](runtime::Module *kept) { llvm::BuryPointer(kept); }};
}

void AnyKernel::run(const Device &device, const Grid &grid,
                    std::span<const int64_t> slots) const {
  GpuDriver *driver = device.get_driver().get();
  Assumptions assumptions = state->observe(slots, /*forGpu=*/driver);
  llvm::SmallVector<int64_t, 8> key;
  for (const Assumption &assumed : assumptions)
    key.push_back(2 * runtime::encodeCoarseFacts(assumed.facts) +
                  assumed.isAlone);

  std::unique_lock lock(state->mutex);
  std::shared_ptr<runtime::Module> &module = state->modules[{driver, key}];
  if (!module)
    module = state->load(device, assumptions);
  lock.unlock();
  require(module->launch(/*kernel=*/0, {grid.x, grid.y, grid.z}, slots,
                         device.get_stream()));
}
