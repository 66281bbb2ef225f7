//===- Machine.cpp - What tile-run runs a kernel on -----------------------===//

#include "Machine.h"
#include "Support.h"
#include "tile/Compiler/Compiler.h"
#include "tile/Interpreter/Interpreter.h"
#include "tile/Runtime/CudaDevice.h"
#include "tile/Simulator/Simulator.h"
#include "tile/Target/CPU/ObjectLoader.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::tools;
using runtime::ArtifactKind;
using runtime::GpuDriver;
using runtime::LaunchDescription;

LogicalResult tools::check(const runtime::Outcome &outcome) {
  return outcome.failed() ? reportError(outcome.message) : success();
}

static uint64_t getHostAddress(const Array &array) {
  return reinterpret_cast<uintptr_t>(array.storage->getBufferStart());
}

namespace {
class InterpreterMachine : public Machine {
public:
  LogicalResult load(KernelOp loaded, ArrayRef<Argument>) override {
    kernel = loaded;
    return success();
  }

  FailureOr<LaunchDescription>
  load(const llvm::MemoryBuffer &artifact) override {
    return reportError("expected tile IR for the interpreter, got compiled "
                       "code in '{0}'",
                       artifact.getBufferIdentifier());
  }

  LogicalResult bind(size_t, ArrayRef<Argument> given) override {
    for (const Argument &argument : given) {
      const Array *array = argument.array.get();
      interpreter::Argument &bound = arguments.emplace_back();
      bound.slots = argument.getSlots(array ? getHostAddress(*array) : 0);
      if (array)
        bound.memory = std::as_writable_bytes(std::span(
            array->storage->getBufferStart(), array->storage->getBufferSize()));
    }
    return success();
  }

  LogicalResult run(const runtime::Grid &grid, unsigned times) override {
    while (times--)
      if (failed(interpreter::interpret(kernel, arguments, grid)))
        return failure();
    return success();
  }

private:
  KernelOp kernel;
  SmallVector<interpreter::Argument> arguments;
};

/// Runs compiled code through the runtime.
class CompiledMachine : public Machine {
public:
  CompiledMachine(CompileOptions options, int64_t maxAlignment)
      : options(std::move(options)), maxAlignment(maxAlignment) {}

  LogicalResult load(KernelOp kernel, ArrayRef<Argument> arguments) override {
    stateFacts(kernel, arguments, maxAlignment);
    FailureOr<std::string> artifact =
        compile(kernel->getParentOfType<ModuleOp>(), options);
    if (failed(artifact))
      return failure();
    return check(loadImage(*artifact));
  }

  FailureOr<LaunchDescription>
  load(const llvm::MemoryBuffer &artifact) override {
    StringRef path = artifact.getBufferIdentifier();
    if (options.target == "cpu" &&
        runtime::identifyArtifact(artifact.getBuffer()) ==
            ArtifactKind::SharedLibrary) {
      if (failed(check(runtime::loadModuleFile(path.str(), module))))
        return failure();
    } else if (runtime::Outcome loaded = loadImage(artifact.getBuffer());
               loaded.failed()) {
      return reportError("cannot load '{0}': {1}", path, loaded.message);
    }
    return module->getDescription();
  }

  LogicalResult bind(size_t index, ArrayRef<Argument> arguments) override {
    kernelIndex = index;
    for (const Argument &argument : arguments) {
      FailureOr<uint64_t> address = uint64_t(0);
      if (argument.array)
        address = place(*argument.array);
      if (failed(address))
        return failure();
      slots.append(argument.getSlots(*address));
    }
    return success();
  }

  LogicalResult run(const runtime::Grid &grid, unsigned times) override {
    while (times--)
      if (failed(check(module->launch(kernelIndex, grid, slots))))
        return failure();
    return wait();
  }

protected:
  std::unique_ptr<runtime::Module> module;

private:
  virtual runtime::Outcome loadImage(std::string_view image) = 0;
  /// Where the kernel finds `array`.
  virtual FailureOr<uint64_t> place(const Array &array) = 0;
  virtual LogicalResult wait() { return success(); }

  CompileOptions options;
  int64_t maxAlignment;
  size_t kernelIndex = 0;
  SmallVector<int64_t> slots;
};

class CpuMachine : public CompiledMachine {
public:
  explicit CpuMachine(const MachineOptions &options)
      : CompiledMachine({.cpu = options.cpu.empty() ? "native" : options.cpu,
                         .variants = false,
                         .ompRuntime = options.ompRuntime},
                        kWidestVectorBytes) {}

private:
  static constexpr int64_t kWidestVectorBytes = 64;

  runtime::Outcome loadImage(std::string_view image) override {
    if (runtime::identifyArtifact(image) != ArtifactKind::Object)
      return {TILE_ERROR_INVALID_ARTIFACT,
              "expected code for a CPU, got code for a GPU"};
    return loadObjectModule(image, module);
  }

  FailureOr<uint64_t> place(const Array &array) override {
    return getHostAddress(array);
  }
};

class GpuMachine : public CompiledMachine {
public:
  GpuMachine(std::shared_ptr<GpuDriver> driver, const std::string &architecture)
      : CompiledMachine({architecture, /*cpu=*/"native", /*triple=*/"",
                         OutputKind::Ptx, /*variants=*/false},
                        kWidestAccessBytes),
        driver(std::move(driver)) {}

  ~GpuMachine() override {
    module.reset();
    for (uint64_t address : llvm::make_second_range(addresses))
      driver->release(address);
  }

  LogicalResult fetch(Array &array) override {
    auto found = addresses.find(&array);
    if (found == addresses.end())
      return success();
    return check(driver->copyToHost(array.storage->getBufferStart(),
                                    found->second,
                                    array.storage->getBufferSize()));
  }

private:
  static constexpr int64_t kWidestAccessBytes = 16;

  runtime::Outcome loadImage(std::string_view image) override {
    return runtime::loadGpuModule(
        image,
        [this](GpuDriver *&current) {
          current = driver.get();
          return runtime::Outcome();
        },
        module);
  }

  /// Each array has an allocation of its exact size, so that a memory checker
  /// sees any overrun. An empty one has none, and lies at null.
  FailureOr<uint64_t> place(const Array &array) override {
    size_t bytes = array.storage->getBufferSize();
    uint64_t address = addresses.lookup(&array);
    if (address || bytes == 0)
      return address;
    if (failed(check(driver->allocate(bytes, address))))
      return failure();
    addresses[&array] = address;
    if (failed(check(driver->copyToDevice(
            address, array.storage->getBufferStart(), bytes))))
      return failure();
    return address;
  }

  LogicalResult wait() override { return check(driver->synchronize(nullptr)); }

  std::shared_ptr<GpuDriver> driver;
  DenseMap<const Array *, uint64_t> addresses;
};
} // namespace

static std::unique_ptr<Machine> createCuda(std::string architecture) {
  GpuDriver *driver = nullptr;
  std::string device;
  if (failed(check(runtime::getCudaDriver(driver))) ||
      failed(check(driver->getArchitecture(device))))
    return nullptr;
  // The runtime owns its CUDA drivers.
  return std::make_unique<GpuMachine>(
      std::shared_ptr<GpuDriver>(driver, [](GpuDriver *) {}),
      architecture.empty() ? runtime::chooseArchitecture(device)
                           : architecture);
}

static std::unique_ptr<Machine> createSimulated(const std::string &architecture,
                                                uint64_t seed) {
  std::unique_ptr<GpuDriver> driver;
  if (failed(check(simulator::createSimulator({architecture, seed}, driver))))
    return nullptr;
  return std::make_unique<GpuMachine>(std::move(driver), architecture);
}

std::unique_ptr<Machine> Machine::create(const MachineOptions &options) {
  StringRef target = options.target;
  if (target == "interp")
    return std::make_unique<InterpreterMachine>();
  if (target == "cpu")
    return std::make_unique<CpuMachine>(options);
  if (target == "cuda")
    return createCuda(options.architecture);
  if (target.consume_front("sim:"))
    return createSimulated(target.str(), options.seed);
  (void)reportError("expected a target of interp, cpu, cuda or sim:ARCH, got "
                    "'{0}'",
                    options.target);
  return nullptr;
}
