//===- ExportBundle.cpp - One object with code for several targets --------===//

#include "Emit.h"
#include "tile/Runtime/Bundle.h"

#include "llvm/AsmParser/Parser.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/Linker/Linker.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Target/TargetMachine.h"

using namespace mlir;
using namespace mlir::tile;
using llvm::Constant;
using llvm::ConstantStruct;
using llvm::GlobalValue;
using llvm::GlobalVariable;
using runtime::Bundle;

/// The linker takes what these two globals of an image lead to.
static constexpr StringLiteral kExports = "tile.exports",
                               kImports = "tile.imports";

static GlobalVariable *
addConstant(llvm::Module &module, Constant *value, const Twine &name = "",
            GlobalValue::LinkageTypes linkage = GlobalValue::PrivateLinkage) {
  return new GlobalVariable(module, value->getType(), /*isConstant=*/true,
                            linkage, value, name);
}

static Constant *addString(llvm::Module &module, StringRef text) {
  return addConstant(
      module, llvm::ConstantDataArray::getString(module.getContext(), text));
}

static Constant *getNull(llvm::Module &module) {
  return Constant::getNullValue(
      llvm::PointerType::getUnqual(module.getContext()));
}

static Constant *makeArray(ArrayRef<Constant *> items) {
  return llvm::ConstantArray::get(
      llvm::ArrayType::get(items.front()->getType(), items.size()), items);
}

using Symbols = SmallVector<std::pair<std::string, Constant *>>;

static void addSymbolList(llvm::Module &module, StringRef listName,
                          const Symbols &symbols) {
  SmallVector<Constant *> items;
  for (const auto &[name, address] : symbols)
    items.push_back(
        ConstantStruct::getAnon({addString(module, name), address}));
  items.push_back(ConstantStruct::getAnon({getNull(module), getNull(module)}));
  addConstant(module, makeArray(items), listName, GlobalValue::ExternalLinkage);
}

/// Every image has the same symbols, so only its list may name them.
static Symbols hideExports(llvm::Module &code) {
  Symbols exports;
  for (GlobalValue &global : code.global_values()) {
    if (global.isDeclaration() || global.hasLocalLinkage())
      continue;
    exports.emplace_back(global.getName(), &global);
    global.setLinkage(GlobalValue::InternalLinkage);
  }
  return exports;
}

/// Makes each call to libomp go through a variable. Another runtime is left to
/// the linker.
static Symbols detachFromOpenMP(llvm::Module &code) {
  Symbols imports;
  if (!code.getFunction("__kmpc_fork_call"))
    return imports;
  for (llvm::Function &function : code) {
    StringRef name = function.getName();
    if (!function.isDeclaration() || function.use_empty() ||
        !(name.starts_with("__kmpc_") || name.starts_with("omp_")))
      continue;
    auto *variable = new GlobalVariable(
        code, function.getType(), /*isConstant=*/false,
        GlobalValue::InternalLinkage, getNull(code), "tile.import");
    imports.emplace_back(name, variable);
    for (llvm::Use &use : llvm::make_early_inc_range(function.uses()))
      use.set(llvm::IRBuilder<>(cast<llvm::Instruction>(use.getUser()))
                  .CreateLoad(function.getType(), variable));
  }
  return imports;
}

/// Returns the `Bundle::Image`, or null once an error is reported.
static Constant *addImage(llvm::Module &bundle, const cpu::BundleImage &image,
                          Location location) {
  Constant *target = addString(bundle, image.target);
  if (!StringRef(image.target).starts_with("cpu"))
    return ConstantStruct::getAnon({target, addString(bundle, image.code),
                                    getNull(bundle), getNull(bundle)});

  llvm::SMDiagnostic problem;
  std::unique_ptr<llvm::Module> code =
      llvm::parseAssemblyString(image.code, problem, bundle.getContext());
  if (!code) {
    emitError(location, problem.getMessage());
    return nullptr;
  }
  Symbols exports = hideExports(*code);
  addSymbolList(*code, kExports, exports);
  addSymbolList(*code, kImports, detachFromOpenMP(*code));
  if (llvm::Linker::linkModules(bundle, std::move(code)))
    return nullptr;
  auto takeList = [&](StringRef name) {
    GlobalVariable *list = bundle.getNamedGlobal(name);
    list->setLinkage(GlobalValue::PrivateLinkage);
    list->setName("");
    return list;
  };
  return ConstantStruct::getAnon(
      {target, getNull(bundle), takeList(kExports), takeList(kImports)});
}

FailureOr<std::string> cpu::exportBundle(StringRef name,
                                         ArrayRef<BundleImage> images,
                                         const Processor &processor,
                                         Location location) {
  ReportingLLVMContext context(location);
  llvm::Module bundle("tilec", context);
  bundle.setTargetTriple(processor.triple);
  bundle.setDataLayout(processor.createTargetMachine()->createDataLayout());
  bundle.setPICLevel(llvm::PICLevel::BigPIC);

  SmallVector<Constant *> entries;
  for (const BundleImage &image : images)
    if (!entries.emplace_back(addImage(bundle, image, location)))
      return failure();
  llvm::IRBuilder<> builder(context);
  addConstant(
      bundle,
      ConstantStruct::getAnon({builder.getInt32(Bundle::kMagic),
                               builder.getInt32(Bundle::kVersion),
                               builder.getInt64(entries.size()),
                               addConstant(bundle, makeArray(entries))}),
      Twine(runtime::kBundlePrefix) + name, GlobalValue::ExternalLinkage);
  return emitCode(bundle, context, *processor.createTargetMachine(),
                  CodeForm::Object, location);
}
