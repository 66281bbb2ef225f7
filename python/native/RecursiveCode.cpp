//===- RecursiveCode.cpp - A recursive program that is ready to run -------===//

#include "RecursiveCode.h"
#include "Compilation.h"
#include "Interruption.h"
#include "tile/Dialect/Fork/Transforms/Passes.h"
#include "tile/Interpreter/Recursion.h"
#include "tile/Runtime/CudaDevice.h"
#include "tile/Simulator/Simulator.h"
#include "tile/Target/CPU/ObjectLoader.h"

#include "mlir/Pass/PassManager.h"
#include "llvm/ADT/ScopeExit.h"

#include <mutex>
#include <sys/mman.h>

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::python;
using runtime::GpuDriver;

static constexpr const char *kCallSymbol = "main_call";

namespace {
class HostMemory : public CallMemory {
public:
  /// Pages cost nothing until they are touched.
  HostMemory(size_t bytes, const std::function<void(TileCall *)> &function)
      : function(function), bytes(bytes),
        heap(mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                  MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0)) {
    if (heap == MAP_FAILED)
      throw std::bad_alloc();
    // A small call should not have to clear a large page.
    constexpr size_t kSmallBytes = 2 << 20;
    if (bytes > kSmallBytes)
      madvise(static_cast<char *>(heap) + kSmallBytes, bytes - kSmallBytes,
              MADV_HUGEPAGE);
  }
  ~HostMemory() override { munmap(heap, bytes); }

  uint64_t getAddress() const override {
    return reinterpret_cast<uintptr_t>(heap);
  }

  void run(TileCall &call, std::span<uint64_t> words,
           std::string_view image) override {
    image.copy(static_cast<char *>(heap), image.size());
    Interruption interruption;
    call.words = words.data();
    call.stopData = &interruption;
    call.shouldStop = [](void *data) -> int {
      return static_cast<Interruption *>(data)->poll();
    };
    function(&call);
    interruption.rethrow();
  }

  uint64_t fetch(size_t) override { return getAddress(); }

private:
  const std::function<void(TileCall *)> &function;
  size_t bytes;
  void *heap;
};

class HostCode : public RecursiveCode {
public:
  std::unique_ptr<CallMemory> reserve(size_t heapBytes) override {
    return std::make_unique<HostMemory>(heapBytes, function);
  }

protected:
  std::function<void(TileCall *)> function;
};

class InterpretedCode : public HostCode {
public:
  explicit InterpretedCode(const std::string &text) : program(text) {
    auto pm = PassManager::on<ModuleOp>(program.getModule().getContext());
    pm.addPass(tile::fork::createCheckRecursionPass());
    program.require(pm.run(program.getModule()), LaunchError::Compiler);
    function = [this](TileCall *call) {
      interpreter::interpretRecursion(tile::fork::getEntry(program.getModule()),
                                      *call);
    };
  }

private:
  Program program;
};

class CpuCode : public HostCode {
public:
  explicit CpuCode(const std::string &object) {
    if (llvm::Error error =
            ObjectLoader::load(object, kCallSymbol).moveInto(loader))
      throw LaunchError(LaunchError::Compiler, toString(std::move(error)));
    function =
        reinterpret_cast<void (*)(TileCall *)>(loader->lookup(kCallSymbol));
  }

private:
  std::unique_ptr<ObjectLoader> loader;
};

/// On the first GPU, or on a simulator of its own.
class GpuCode : public RecursiveCode {
public:
  /// Lets this thread use the driver while it lives.
  struct Turn : runtime::CudaDeviceScope {
    explicit Turn(GpuCode &code)
        : lock(code.mutex),
          outcome(code.simulator ? runtime::Outcome() : enter(0)) {}

    std::scoped_lock<std::recursive_mutex> lock;
    runtime::Outcome outcome;
  };

  GpuCode(const std::string &ptx, StringRef target) {
    if (target.consume_front("sim:"))
      require(simulator::createSimulator(
          {.architecture = target.str(),
           .shouldStop = [this] { return interruption.poll(); }},
          simulator));
    driver = simulator.get();
    Turn turn(*this);
    require(turn.outcome);
    if (!driver)
      require(runtime::getCudaDriver(driver));
    // Unloading would spoil another thread's capture of a graph, so it stays.
    GpuDriver::Module module = nullptr;
    require(driver->loadModule(ptx, module));
    require(driver->getFunction(module, kCallSymbol, 0, function));
    require(driver->countResidentBlocks(
        function, {.blocks = 1, .threads = TileCallThreadsInBlock},
        residentBlocks));
    // Its clocks stop at a block's edge, so with more it would see false races.
    if (simulator)
      residentBlocks = 1;
  }

  std::unique_ptr<CallMemory> reserve(size_t heapBytes) override;

  /// It has no more threads than can run at once.
  void launch(uint64_t workspace, uint32_t threads) {
    int64_t blocks =
        llvm::divideCeil(threads ? threads : uint32_t{TileCallUsualGpuThreads},
                         uint32_t{TileCallThreadsInBlock});
    void *argument = &workspace;
    runtime::Outcome outcome =
        driver->launch(function,
                       {.blocks = std::min(blocks, residentBlocks),
                        .threads = TileCallThreadsInBlock},
                       {&argument, 1}, nullptr);
    interruption.rethrow();
    require(outcome);
    require(driver->synchronize(nullptr));
  }

  GpuDriver *driver = nullptr;

private:
  std::recursive_mutex mutex;
  Interruption interruption;
  std::unique_ptr<GpuDriver> simulator;
  GpuDriver::Function function = nullptr;
  int64_t residentBlocks = 0;
};

class GpuMemory : public CallMemory {
public:
  GpuMemory(GpuCode &code, size_t bytes) : code(code), driver(*code.driver) {
    GpuCode::Turn turn(code);
    require(turn.outcome);
    heap = allocate(bytes, 0);
  }
  ~GpuMemory() override {
    GpuCode::Turn turn(code);
    driver.releaseWorkspace(heap, nullptr);
  }

  uint64_t getAddress() const override { return heap; }

  void run(TileCall &call, std::span<uint64_t> words,
           std::string_view image) override {
    GpuCode::Turn turn(code);
    require(turn.outcome);
    size_t place =
        TileCallGpuBytes + llvm::alignTo(call.stackBytes, sizeof(uint64_t));
    uint64_t workspace = allocate(place + words.size_bytes(), TileCallGpuBytes);
    llvm::scope_exit release(
        [&] { driver.releaseWorkspace(workspace, nullptr); });
    call.words = reinterpret_cast<uint64_t *>(workspace + place);
    require(driver.copyToDevice(workspace, &call, sizeof(call)));
    require(driver.copyToDevice(workspace + place, words.data(),
                                words.size_bytes()));
    if (!image.empty())
      require(driver.copyToDevice(heap, image.data(), image.size()));
    code.launch(workspace, call.threads);
    require(driver.copyToHost(&call, workspace, sizeof(call)));
    require(
        driver.copyToHost(words.data(), workspace + place, words.size_bytes()));
  }

  uint64_t fetch(size_t bytes) override {
    GpuCode::Turn turn(code);
    require(turn.outcome);
    copy = std::make_unique_for_overwrite<char[]>(bytes);
    require(driver.copyToHost(copy.get(), heap, bytes));
    return reinterpret_cast<uintptr_t>(copy.get());
  }

private:
  uint64_t allocate(size_t bytes, size_t zeroedBytes) {
    uint64_t address = 0;
    runtime::Outcome outcome =
        driver.allocateWorkspace(bytes, zeroedBytes, nullptr, address);
    if (outcome.status == TILE_ERROR_OUT_OF_MEMORY)
      throw std::bad_alloc();
    require(outcome);
    return address;
  }

  GpuCode &code;
  GpuDriver &driver;
  uint64_t heap = 0;
  std::unique_ptr<char[]> copy;
};

std::unique_ptr<CallMemory> GpuCode::reserve(size_t heapBytes) {
  return std::make_unique<GpuMemory>(*this, heapBytes);
}
} // namespace

std::unique_ptr<RecursiveCode> RecursiveCode::load(const std::string &image,
                                                   const std::string &target) {
  if (target == "interp")
    return std::make_unique<InterpretedCode>(image);
  if (target.starts_with("cpu"))
    return std::make_unique<CpuCode>(image);
  return std::make_unique<GpuCode>(image, target);
}
