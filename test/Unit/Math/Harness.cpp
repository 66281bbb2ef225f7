//===- Harness.cpp - Runs the expansion of one operation ------------------===//

#include "Harness.h"

#include "tile/Conversion/MathToArith/Passes.h"

#include "mlir/Conversion/ArithToLLVM/ArithToLLVM.h"
#include "mlir/Conversion/ControlFlowToLLVM/ControlFlowToLLVM.h"
#include "mlir/Conversion/MathToLLVM/MathToLLVM.h"
#include "mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h"
#include "mlir/Conversion/VectorToLLVM/ConvertVectorToLLVMPass.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "llvm/ExecutionEngine/Orc/LLJIT.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/TargetParser/Host.h"

#include <llvm-c/Transforms/PassBuilder.h>
#include <random>

static llvm::cl::opt<bool>
    exhaustive("exhaustive",
               llvm::cl::desc("Try every f32, and many more of the rest"));

int main(int argc, char **argv) {
  testing::InitGoogleTest(&argc, argv);
  llvm::cl::ParseCommandLineOptions(argc, argv);
  llvm::InitializeNativeTarget();
  llvm::InitializeNativeTargetAsmPrinter();
  return RUN_ALL_TESTS();
}

namespace mlir::tile::test {

static llvm::ExitOnError check;

bool isExhaustive() { return exhaustive; }

std::vector<Target> getTargets() {
#ifdef __x86_64__
  return {{"sse2", "cpu", "+sse2", "x86-64", 1},
          {"sse4", "cpu", "+sse4.2", "x86-64-v2", 4},
          {"avx2", "cpu", "+avx2,+fma,+f16c", "x86-64-v3", 8},
          {"avx512", "cpu", "+avx512f,+avx512bw", "x86-64-v4", 16},
          {"gpu", "sm_90a", "+fma", "", 2}};
#else
  return {{"neon", "cpu", "+neon", "", 4}, {"gpu", "sm_90a", "+neon", "", 2}};
#endif
}

bool Target::runsHere() const {
  llvm::StringMap<bool> host = llvm::sys::getHostCPUFeatures();
  return llvm::all_of(llvm::split(features, ','), [&](StringRef feature) {
    return host.lookup(feature.drop_front());
  });
}

static std::string writeLoop(std::string body, ArrayRef<StringRef> types,
                             int lanes) {
  auto shaped = [&](StringRef element) {
    return lanes == 1 ? element.str()
                      : llvm::formatv("vector<{0}x{1}>", lanes, element).str();
  };
  std::string loads, store, words = shaped("i64");
  for (auto [i, element] : llvm::enumerate(types)) {
    std::string type = shaped(element);
    for (size_t at; (at = body.find("$" + std::to_string(i))) != body.npos;)
      body.replace(at, 2, type);
    std::string bits = shaped(("i" + element.ltrim("bfi")).str());
    if (i + 1 == types.size()) {
      store =
          llvm::formatv(R"(
        %bits = arith.bitcast %r : {0} to {1}
        %word = arith.{3} %bits : {1} to {2}
        %at = llvm.getelementptr %results[%row] : (!llvm.ptr, i64) -> !llvm.ptr, i64
        llvm.store %word, %at {{alignment = 8} : {2}, !llvm.ptr)",
                        type, bits, words, bits == words ? "bitcast" : "extui");
      continue;
    }
    loads += llvm::formatv(R"(
      %slot{0} = llvm.getelementptr %operands[{0}] : (!llvm.ptr) -> !llvm.ptr, !llvm.ptr
      %column{0} = llvm.load %slot{0} : !llvm.ptr -> !llvm.ptr
      %at{0} = llvm.getelementptr %column{0}[%row] : (!llvm.ptr, i64) -> !llvm.ptr, i64
      %word{0} = llvm.load %at{0} {{alignment = 8} : !llvm.ptr -> {3}
      %bits{0} = arith.{4} %word{0} : {3} to {2}
      %x{0} = arith.bitcast %bits{0} : {2} to {1})",
                           i, type, bits, words,
                           bits == words ? "bitcast" : "trunci");
  }
  return llvm::formatv(R"(
    llvm.func @run(%operands: !llvm.ptr, %results: !llvm.ptr, %count: i64) {{
      %first = arith.constant 0 : i64
      %lanes = arith.constant {0} : i64
      scf.for %row = %first to %count step %lanes : i64 {{ {1}
        {2} {3}
      }
      llvm.return
    })",
                       lanes, loads, body, store);
}

static std::unique_ptr<llvm::Module> lower(const Target &target, StringRef text,
                                           llvm::LLVMContext &llvmContext) {
  static MLIRContext context(MLIRContext::Threading::DISABLED);
  context.loadDialect<arith::ArithDialect, LLVM::LLVMDialect, math::MathDialect,
                      scf::SCFDialect>();
  registerBuiltinDialectTranslation(context);
  registerLLVMDialectTranslation(context);
  PassManager pm(&context);
  pm.addPass(createExpandMathPass({target.architecture, target.features}));
  pm.addPass(createSCFToControlFlowPass());
  pm.addPass(createConvertVectorToLLVMPass());
  pm.addPass(createConvertMathToLLVMPass());
  pm.addPass(createArithToLLVMConversionPass());
  pm.addPass(createConvertControlFlowToLLVMPass());
  OwningOpRef<ModuleOp> module = parseSourceString<ModuleOp>(text, &context);
  std::unique_ptr<llvm::Module> lowered;
  if (module && succeeded(pm.run(*module)))
    lowered = translateModuleToLLVMIR(*module, llvmContext);
  if (!lowered)
    check(llvm::createStringError("cannot lower " + text));
  return lowered;
}

Compiled::Compiled(const Target &target, std::string body,
                   ArrayRef<StringRef> types)
    : lanes(target.lanes) {
  using namespace llvm::orc;
  auto context = std::make_unique<llvm::LLVMContext>();
  std::unique_ptr<llvm::Module> module =
      lower(target, writeLoop(std::move(body), types, lanes), *context);

  JITTargetMachineBuilder host = check(JITTargetMachineBuilder::detectHost());
  if (!target.processor.empty()) {
    host.setCPU(target.processor);
    host.setFeatures("");
  }
  jit = check(LLJITBuilder()
                  .setJITTargetMachineBuilder(host)
                  .setLinkProcessSymbolsByDefault(false)
                  .setPlatformSetUp(setUpInactivePlatform)
                  .create());
  for (llvm::Function &callee : llvm::make_early_inc_range(*module)) {
    auto *model = findGpuModel(callee.getName());
    if (!model)
      continue;
    callee.replaceAllUsesWith(llvm::ConstantExpr::getIntToPtr(
        llvm::ConstantInt::get(llvm::Type::getInt64Ty(*context),
                               ExecutorAddr::fromPtr(model).getValue()),
        callee.getType()));
    callee.eraseFromParent();
  }

  module->getFunction("run")->addFnAttr("no-builtin-memset");

  // The formulas must survive LLVM's own rewriting.
  LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
  check(llvm::unwrap(LLVMRunPasses(llvm::wrap(module.get()), "default<O1>",
                                   nullptr, options)));
  LLVMDisposePassBuilderOptions(options);
  check(jit->addIRModule({std::move(module), std::move(context)}));
  function = check(jit->lookup("run")).toPtr<decltype(function)>();
}

Compiled::~Compiled() = default;

Column Compiled::operator()(std::vector<Column> operands) const {
  size_t count = operands.front().size();
  Column results(llvm::alignTo(count, lanes));
  std::vector<uint64_t *> pointers;
  for (Column &operand : operands) {
    operand.resize(results.size());
    pointers.push_back(operand.data());
  }
  function(pointers.data(), results.data(), results.size());
  results.resize(count);
  return results;
}

//===----------------------------------------------------------------------===//
// Inputs
//===----------------------------------------------------------------------===//

const llvm::fltSemantics &getSemantics(StringRef type) {
  return type == "f16"    ? APFloat::IEEEhalf()
         : type == "bf16" ? APFloat::BFloat()
         : type == "f32"  ? APFloat::IEEEsingle()
                          : APFloat::IEEEdouble();
}

APFloat toFloat(uint64_t bits, StringRef type) {
  const llvm::fltSemantics &semantics = getSemantics(type);
  return {semantics,
          APInt(64, bits).trunc(APFloat::semanticsSizeInBits(semantics))};
}

uint64_t toBits(APFloat value, StringRef type) {
  bool inexact;
  value.convert(getSemantics(type), APFloat::rmNearestTiesToEven, &inexact);
  return value.bitcastToAPInt().getZExtValue();
}

uint64_t toBits(double value, StringRef type) {
  return toBits(APFloat(value), type);
}

Column getSpecialFloats(StringRef type) {
  const llvm::fltSemantics &semantics = getSemantics(type);
  double whole = std::ldexp(1, APFloat::semanticsPrecision(semantics) - 1);
  SmallVector<APFloat> values = {APFloat::getZero(semantics),
                                 APFloat::getSmallest(semantics),
                                 APFloat::getQNaN(semantics)};
  auto addNeighbourhood = [&](const APFloat &middle) {
    values.append(3, middle);
    values.end()[-1].next(/*nextDown=*/true);
    values.end()[-2].next(/*nextDown=*/false);
  };
  addNeighbourhood(APFloat::getSmallestNormalized(semantics));
  addNeighbourhood(APFloat::getLargest(semantics));
  for (double value : {0.5, 1.0, 2.0, 2.5, 3.0, whole})
    addNeighbourhood(toFloat(toBits(value, type), type));
  Column column;
  for (const APFloat &value : values)
    column.insert(column.end(), {toBits(value, type), toBits(-value, type)});
  return column;
}

Column getRandomFloats(StringRef type, size_t count, uint64_t seed) {
  std::mt19937_64 random(seed);
  int width = APFloat::semanticsSizeInBits(getSemantics(type));
  Column column;
  while (column.size() < count) {
    double modest = std::ldexp(int64_t(random()), int(random() % 16) - 68);
    if (column.size() % 16 == 0)
      modest = std::round(modest * 4) / 4;
    column.push_back(column.size() % 2 ? random() >> (64 - width)
                                       : toBits(modest, type));
  }
  return column;
}

void addCombinations(std::vector<Column> &columns, const Column &values) {
  size_t rows = std::pow(values.size(), columns.size());
  for (size_t row = 0; row < rows; ++row) {
    size_t digits = row;
    for (Column &column : columns) {
      column.push_back(values[digits % values.size()]);
      digits /= values.size();
    }
  }
}

} // namespace mlir::tile::test
