//===- Executable.cpp - A kernel that is ready to run ---------------------===//

#include "Executable.h"
#include "Compilation.h"
#include "Copies.h"
#include "Interruption.h"
#include "tile/Analysis/Interface.h"
#include "tile/Compiler/Pipelines.h"
#include "tile/Interpreter/Interpreter.h"
#include "tile/Runtime/CudaDevice.h"
#include "tile/Simulator/Simulator.h"
#include "tile/Target/CPU/ObjectLoader.h"

#include "llvm/Support/BuryPointer.h"

#include <chrono>
#include <mutex>

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::python;
using runtime::GpuDriver;
using Clock = std::chrono::steady_clock;

namespace {
class InterpretedKernel : public Executable {
public:
  explicit InterpretedKernel(const std::string &text) : program(text) {
    // This checks the program and finds its writes; the original is what runs.
    OwningOpRef<ModuleOp> copy = program.getModule().clone();
    auto pm = PassManager::on<ModuleOp>(copy->getContext());
    buildPreparePipeline(pm, /*variants=*/false, /*alignment=*/1);
    program.require(pm.run(*copy), LaunchError::Compiler);
    for (ParameterAttr parameter :
         getInterface(*copy->getOps<KernelOp>().begin()).getParameters())
      written.push_back(parameter.getWritten());
  }

  void launch(const Call &call, std::span<const int64_t> slots) override {
    SmallVector<interpreter::Argument> arguments;
    for (const Actual &actual : call.actuals) {
      auto own = slots.subspan(actual.firstSlot, call.getSlots(actual).size());
      arguments.emplace_back().slots.assign(own.begin(), own.end());
    }
    std::scoped_lock lock(mutex);
    program.forgetError();
    Interruption interruption;
    LogicalResult result =
        interpreter::interpret(program.getKernel(), arguments, call.grid,
                               [&] { return interruption.poll(); });
    interruption.rethrow();
    program.require(result, LaunchError::Runtime);
  }

private:
  std::mutex mutex;
  Program program;
};

class CompiledKernel : public Executable {
public:
  void launch(const Call &call, std::span<const int64_t> slots) override {
    require(module->launch(/*kernel=*/0, call.grid, slots, call.stream));
  }

protected:
  /// Call it with the outcome of loading `module`.
  void finishLoading(const runtime::Outcome &loaded) {
    require(loaded);
    for (const runtime::Parameter &parameter :
         module->getDescription().kernels.at(0).parameters)
      written.push_back(parameter.written);
  }

  std::unique_ptr<runtime::Module> module;
};

class CpuKernel : public CompiledKernel {
public:
  explicit CpuKernel(const std::string &object) {
    finishLoading(loadObjectModule(object, module));
  }
};

class SimulatedKernel : public CompiledKernel {
public:
  SimulatedKernel(const std::string &ptx, StringRef architecture) {
    require(simulator::createSimulator(
        {.architecture = architecture.str(),
         .shouldStop = [this] { return interruption.poll(); }},
        driver));
    finishLoading(runtime::loadGpuModule(
        ptx,
        [this](GpuDriver *&current) {
          current = driver.get();
          return runtime::Outcome();
        },
        module));
  }
  ~SimulatedKernel() override { module.reset(); }

  void launch(const Call &call, std::span<const int64_t> slots) override {
    std::scoped_lock lock(mutex);
    Copies copies(call, slots, driver.get(), [](size_t) { return true; });
    copies.reset();
    runtime::Outcome outcome =
        module->launch(/*kernel=*/0, call.grid, copies.getSlots());
    interruption.rethrow();
    require(outcome);
    require(driver->synchronize(nullptr));
    copies.writeBack();
  }

private:
  std::mutex mutex;
  Interruption interruption;
  std::unique_ptr<GpuDriver> driver;
};

/// Makes a device current while it lives.
struct OnDevice : runtime::CudaDeviceScope {
  explicit OnDevice(int device) { require(enter(device)); }

  GpuDriver *getDriver() const {
    GpuDriver *driver = nullptr;
    require(runtime::getCudaDriver(driver));
    return driver;
  }
};

class CudaKernel : public CompiledKernel {
public:
  CudaKernel(const std::string &ptx, int device) {
    OnDevice scope(device);
    finishLoading(runtime::loadGpuModule(ptx, runtime::getCudaDriver, module));
  }

  /// The code stays loaded: a CUDA graph that captured a launch may outlive us,
  /// and unloading would spoil a capture in progress.
  ~CudaKernel() override { llvm::BuryPointer(std::move(module)); }

  void launch(const Call &call, std::span<const int64_t> slots) override {
    OnDevice scope(call.device);
    CompiledKernel::launch(call, slots);
  }

  std::vector<double> time(const Call &call, size_t maxRuns,
                           double seconds) override {
    OnDevice scope(call.device);
    require(scope.getDriver()->synchronize(call.stream));
    return timeOn(scope.getDriver(), call, maxRuns, seconds);
  }
};

/// Runs arrays that are on the host by copying them to the first GPU and back.
class StagedCudaKernel : public CudaKernel {
public:
  explicit StagedCudaKernel(const std::string &ptx) : CudaKernel(ptx, 0) {}

  void launch(const Call &call, std::span<const int64_t> slots) override {
    OnDevice scope(0);
    Copies copies(call, slots, scope.getDriver(), [](size_t) { return true; });
    copies.reset();
    require(module->launch(/*kernel=*/0, call.grid, copies.getSlots()));
    require(scope.getDriver()->synchronize(nullptr));
    copies.writeBack();
  }

  std::vector<double> time(const Call &call, size_t maxRuns,
                           double seconds) override {
    return timeOn(nullptr, call, maxRuns, seconds);
  }
};
} // namespace

std::unique_ptr<Executable> Executable::load(const std::string &image,
                                             const std::string &target,
                                             int device) {
  if (target == "interp")
    return std::make_unique<InterpretedKernel>(image);
  if (target.starts_with("cpu"))
    return std::make_unique<CpuKernel>(image);
  if (StringRef architecture = target; architecture.consume_front("sim:"))
    return std::make_unique<SimulatedKernel>(image, architecture);
  if (device == kHost)
    return std::make_unique<StagedCudaKernel>(image);
  return std::make_unique<CudaKernel>(image, device);
}

void Executable::checkWrites(const Call &call) const {
  for (auto [index, actual] : llvm::enumerate(call.actuals))
    if (actual.readOnly && written.at(index))
      actual.formal->reject(LaunchError::Value,
                            "expected an array that the kernel may write to, "
                            "got a read-only one");
}

std::vector<double> Executable::time(const Call &call, size_t maxRuns,
                                     double seconds) {
  return timeOn(nullptr, call, maxRuns, seconds);
}

std::vector<double> Executable::timeOn(GpuDriver *driver, const Call &call,
                                       size_t maxRuns, double seconds) {
  auto since = [](Clock::time_point start) {
    return std::chrono::duration<double>(Clock::now() - start).count();
  };
  Copies copies(call, call.slots, driver,
                [&](size_t index) { return written.at(index); });
  std::vector<double> times;
  Clock::time_point first = Clock::now();
  do {
    copies.reset();
    Clock::time_point start = Clock::now();
    launch(call, copies.getSlots());
    if (driver)
      require(driver->synchronize(call.stream));
    times.push_back(since(start));
  } while (times.size() < maxRuns && since(first) < seconds);
  return times;
}

std::string python::getCudaArchitecture(int device) {
  std::string architecture;
  require(OnDevice(device).getDriver()->getArchitecture(architecture));
  return runtime::chooseArchitecture(architecture);
}
