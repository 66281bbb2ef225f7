//===- Bundle.cpp - Compiling for several targets at once -----------------===//

#include "Backends.h"
#include "tile/Compiler/Pipelines.h"
#include "tile/Conversion/TileCPUToLLVM/Passes.h"
#include "tile/Dialect/TileGPU/Utils/Architecture.h"
#include "tile/Runtime/CudaDevice.h"
#include "tile/Target/CPU/Export.h"

#include "llvm/ADT/SetVector.h"

#include <set>

using namespace mlir;
using namespace mlir::tile;

namespace {
struct BundleTarget {
  std::string name;
  CompileOptions options;
  /// Of two targets that a machine can run, the higher is the better.
  size_t rank;
};
} // namespace

/// With "cpu" spelled out, and each only once.
static SmallVector<std::string> listTargets(const CompileOptions &options,
                                            const cpu::Processor &processor) {
  llvm::SetVector<std::string, SmallVector<std::string>, std::set<std::string>>
      names;
  for (StringRef name : llvm::split(options.target, ',')) {
    if (name != "cpu")
      names.insert(name.str());
    else if (options.cpu != "native")
      names.insert("cpu:" + options.cpu);
    else if (processor.triple.isX86())
      names.insert_range(std::array<std::string, 3>{
          "cpu:x86-64-v4", "cpu:x86-64-v3", "cpu:x86-64"});
    else
      names.insert("cpu:" + processor.getBaseline().str());
  }
  return names.takeVector();
}

static FailureOr<BundleTarget>
resolveTarget(const std::string &name, CompileOptions options, Location loc) {
  StringRef processorName = name;
  if (!processorName.consume_front("cpu:")) {
    if (failed(tilegpu::Architecture::lookup(name, loc)))
      return failure();
    options.target = name;
    options.output = OutputKind::Ptx;
    return BundleTarget{name, options, runtime::getGpuVersion(name)};
  }
  auto processor = cpu::Processor::get(processorName, options.triple);
  if (!processor)
    return emitError(loc, toString(processor.takeError()));
  options.target = "cpu";
  options.cpu = processorName;
  options.output = OutputKind::LLVM;
  return BundleTarget{"cpu:" + processor->name, options,
                      processor->extensions.size()};
}

static bool isIdentifier(StringRef name) {
  return !name.empty() && !llvm::isDigit(name.front()) &&
         llvm::all_of(name,
                      [](char c) { return llvm::isAlnum(c) || c == '_'; });
}

FailureOr<std::string> tile::compileBundle(ModuleOp module,
                                           const CompileOptions &options) {
  Location nowhere = UnknownLoc::get(module.getContext());
  if (!isIdentifier(options.name))
    return emitError(nowhere,
                     "expected the bundle's name to be a C identifier, got '")
           << options.name << "'";
  auto processor = cpu::Processor::get(options.cpu, options.triple);
  if (!processor)
    return emitError(nowhere, toString(processor.takeError()));
  SmallVector<BundleTarget> targets;
  for (const std::string &name : listTargets(options, *processor)) {
    FailureOr<BundleTarget> target = resolveTarget(name, options, nowhere);
    if (failed(target))
      return failure();
    targets.push_back(std::move(*target));
  }

  if (options.output == OutputKind::BundleHeader) {
    auto pm = PassManager::on<ModuleOp>(module.getContext());
    buildPreparePipeline(pm, /*variants=*/false, /*alignment=*/1, "tilegpu");
    if (failed(pm.run(module)))
      return failure();
    return cpu::exportBundleHeader(options.name,
                                   cpu::describeEntryPoints(module));
  }

  std::ranges::sort(targets, std::greater(), [](const BundleTarget &target) {
    return std::tuple(target.options.target != "cpu", target.rank, target.name);
  });
  SmallVector<cpu::BundleImage> images;
  for (const BundleTarget &target : targets) {
    FailureOr<std::string> code = compile(module, target.options);
    if (failed(code))
      return failure();
    images.push_back({target.name, std::move(*code)});
  }
  return cpu::exportBundle(options.name, images, *processor, module.getLoc());
}
