//===- Symbols.cpp - The globals that rules add to a module ---------------===//

#include "Symbols.h"

#include "llvm/TargetParser/Host.h"
#include "llvm/TargetParser/Triple.h"

using namespace mlir;
using namespace mlir::tile::openmp;

static llvm::DataLayout findLayout(ModuleOp module) {
  // The verifier has checked this one.
  if (auto text = module->getAttrOfType<StringAttr>(
          LLVM::LLVMDialect::getDataLayoutAttrName()))
    return llvm::DataLayout(text.getValue());
  auto name = module->getAttrOfType<StringAttr>(
      LLVM::LLVMDialect::getTargetTripleAttrName());
  llvm::Triple triple(name ? name.str() : llvm::sys::getProcessTriple());
  return llvm::DataLayout(triple.computeDataLayout());
}

Symbols::Symbols(ModuleOp module)
    : module(module), builder(module.getContext()), table(module),
      layout(findLayout(module)) {}

LLVM::LLVMFuncOp Symbols::declare(StringRef name, LLVM::LLVMFunctionType type,
                                  bool isPure) {
  if (Operation *known = table.lookup(name))
    return dyn_cast<LLVM::LLVMFuncOp>(known);
  auto function =
      LLVM::LLVMFuncOp::create(builder, module.getLoc(), name, type);
  function.setNoUnwind(true);
  if (isPure) {
    function.setWillReturn(true);
    function.setMemoryEffectsAttr(LLVM::MemoryEffectsAttr::get(
        builder.getContext(), SmallVector(6, LLVM::ModRefInfo::NoModRef)));
  }
  add(function);
  return function;
}

LLVM::LLVMFuncOp Symbols::addFunction(LLVM::LLVMFuncOp parent, StringRef suffix,
                                      LLVM::LLVMFunctionType type,
                                      Location location) {
  auto function = LLVM::LLVMFuncOp::create(
      builder, location, (parent.getName() + "." + suffix).str(), type,
      LLVM::Linkage::Internal);
  for (StringAttr name :
       {parent.getTargetCpuAttrName(), parent.getTuneCpuAttrName(),
        parent.getTargetFeaturesAttrName(), parent.getPassthroughAttrName(),
        parent.getFramePointerAttrName(), parent.getUwtableKindAttrName()})
    if (Attribute value = parent->getAttr(name))
      function->setAttr(name, value);
  function.setNoUnwind(true);
  function.addEntryBlock(builder);
  table.insert(function, std::next(parent->getIterator()));
  return function;
}

FlatSymbolRefAttr Symbols::getString(StringRef text) {
  StringAttr bytes = builder.getStringAttr(text + Twine('\0'));
  FlatSymbolRefAttr &symbol = constants[bytes];
  if (!symbol)
    symbol = add(LLVM::GlobalOp::create(
        builder, module.getLoc(),
        LLVM::LLVMArrayType::get(builder.getI8Type(), bytes.size()),
        /*isConstant=*/true, LLVM::Linkage::Private, "omp.string", bytes));
  return symbol;
}

FlatSymbolRefAttr Symbols::getRecord(ArrayRef<Attribute> fields) {
  FlatSymbolRefAttr &symbol = constants[builder.getArrayAttr(fields)];
  if (symbol)
    return symbol;
  Type pointer = builder.getType<LLVM::LLVMPointerType>();
  auto type = LLVM::LLVMStructType::getLiteral(
      builder.getContext(), llvm::map_to_vector(fields, [&](Attribute field) {
        auto integer = dyn_cast<IntegerAttr>(field);
        return integer ? integer.getType() : pointer;
      }));
  ImplicitLocOpBuilder filler(module.getLoc(), builder);
  auto global =
      LLVM::GlobalOp::create(filler, type, /*isConstant=*/true,
                             LLVM::Linkage::Private, "omp.record", Attribute());
  filler.createBlock(&global.getInitializerRegion());
  Value record = LLVM::ZeroOp::create(filler, type);
  for (auto [index, field] : llvm::enumerate(fields)) {
    Value value;
    if (auto integer = dyn_cast<IntegerAttr>(field))
      value = LLVM::ConstantOp::create(filler, integer);
    else if (auto target = dyn_cast<FlatSymbolRefAttr>(field))
      value = LLVM::AddressOfOp::create(filler, pointer, target);
    if (value)
      record = LLVM::InsertValueOp::create(filler, record, value,
                                           ArrayRef<int64_t>(index));
  }
  LLVM::ReturnOp::create(filler, record);
  return symbol = add(global);
}

FlatSymbolRefAttr Symbols::getShared(StringRef name, int64_t bytes) {
  Type type = LLVM::LLVMArrayType::get(builder.getI8Type(), bytes);
  if (Operation *known = table.lookup(name)) {
    auto global = dyn_cast<LLVM::GlobalOp>(known);
    return global && global.getType() == type ? FlatSymbolRefAttr::get(known)
                                              : nullptr;
  }
  return add(LLVM::GlobalOp::create(builder, module.getLoc(), type,
                                    /*isConstant=*/false, LLVM::Linkage::Weak,
                                    name, builder.getAttr<LLVM::ZeroAttr>(),
                                    /*alignment=*/8));
}
