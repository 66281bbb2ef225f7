//===- ObjectLoader.cpp - Load a CPU object into this process -------------===//

#include "tile/Target/CPU/ObjectLoader.h"
#include "tile/Runtime/LaunchDescription.h"
#include "tile/Runtime/Threads.h"
#include "tile/Target/LLVM/Support.h"

#include "llvm/ADT/StringSet.h"
#include "llvm/ExecutionEngine/Orc/AbsoluteSymbols.h"
#include "llvm/ExecutionEngine/Orc/Debugging/ELFDebugObjectPlugin.h"
#include "llvm/ExecutionEngine/Orc/LLJIT.h"
#include "llvm/Object/ObjectFile.h"

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <dlfcn.h>

using namespace llvm;
using mlir::tile::ObjectLoader;
using mlir::tile::runtime::NamedFunction;

/// The functions of the threading runtime that the object was compiled for.
static std::vector<NamedFunction>
getThreadFunctions(const StringSet<> &needed) {
  if (needed.contains("__kmpc_fork_call"))
    return mlir::tile::runtime::chooseThreadFunctions();
  if (needed.contains("GOMP_parallel"))
    return mlir::tile::runtime::loadGnuThreadFunctions();
  return mlir::tile::runtime::getPoolFunctions();
}

/// What an object may import. libc's functions are listed too, since a static
/// program cannot look up its own.
static std::vector<NamedFunction> getImports(const StringSet<> &needed) {
  std::vector<NamedFunction> imports = getThreadFunctions(needed);
  imports.insert(imports.end(),
                 {{"malloc", reinterpret_cast<void *>(std::malloc)},
                  {"free", reinterpret_cast<void *>(std::free)},
                  {"fflush", reinterpret_cast<void *>(std::fflush)},
                  {"printf", reinterpret_cast<void *>(std::printf)},
                  {"putchar", reinterpret_cast<void *>(std::putchar)},
                  {"puts", reinterpret_cast<void *>(std::puts)},
                  {"memcpy", reinterpret_cast<void *>(std::memcpy)},
                  {"memmove", reinterpret_cast<void *>(std::memmove)},
                  {"memset", reinterpret_cast<void *>(std::memset)}});
  // Other rules call a runtime that the process must have loaded.
  for (StringRef name : needed.keys())
    if (!is_contained(map_range(imports, std::mem_fn(&NamedFunction::name)),
                      name))
      if (void *address = dlsym(RTLD_DEFAULT, name.data()))
        imports.push_back({name.data(), address});
  return imports;
}

/// Fails unless the object is for `host`.
static Expected<StringSet<>> listUndefinedSymbols(MemoryBufferRef buffer,
                                                  const Triple &host) {
  auto object = object::ObjectFile::createObjectFile(buffer);
  if (!object)
    return object.takeError();
  if (!(*object)->isRelocatableObject())
    return createStringError("expected a relocatable object file");
  if ((*object)->getArch() != host.getArch())
    return createStringError("expected an object for " + host.getArchName() +
                             ", got one for " +
                             Triple::getArchTypeName((*object)->getArch()));
  StringSet<> names;
  for (const object::SymbolRef &symbol : (*object)->symbols())
    if (expectedToOptional(symbol.getFlags()).value_or(0) &
        object::SymbolRef::SF_Undefined)
      names.insert(expectedToOptional(symbol.getName()).value_or(""));
  return names;
}

/// Not `enableDebuggerSupport`, which insists on linking the process's symbols.
static Error reportCodeToDebuggers(orc::LLJIT &jit) {
  Error error = Error::success();
  if (auto *layer =
          dyn_cast<orc::ObjectLinkingLayer>(&jit.getObjLinkingLayer()))
    layer->addPlugin(std::make_unique<orc::ELFDebugObjectPlugin>(
        jit.getExecutionSession(), /*RequireDebugSections=*/true,
        /*AutoRegisterCode=*/true, error));
  return error;
}

Expected<std::unique_ptr<ObjectLoader>>
ObjectLoader::load(StringRef objectBytes, StringRef anySymbol) {
  initializeLLVMTargets();
  auto jit = orc::LLJITBuilder()
                 .setPlatformSetUp(orc::setUpInactivePlatform)
                 .setLinkProcessSymbolsByDefault(false)
                 .create();
  if (!jit)
    return jit.takeError();
  if (Error error = reportCodeToDebuggers(**jit))
    return error;
  // ORC would print the cause of a failed link, and return only the effect.
  auto causes = std::make_shared<std::string>();
  (*jit)->getExecutionSession().setErrorReporter(
      [causes](Error error) { *causes += toString(std::move(error)); });

  auto buffer = MemoryBuffer::getMemBufferCopy(objectBytes, "kernels");
  auto needed = listUndefinedSymbols(*buffer, (*jit)->getTargetTriple());
  if (!needed)
    return needed.takeError();

  orc::SymbolMap imports;
  for (auto [name, address] : getImports(*needed))
    imports[(*jit)->mangleAndIntern(name)] = {
        orc::ExecutorAddr::fromPtr(address),
        JITSymbolFlags::Exported | JITSymbolFlags::Callable};
  if (Error error = (*jit)->getMainJITDylib().define(
          orc::absoluteSymbols(std::move(imports))))
    return error;
  if (Error error = (*jit)->addObjectFile(std::move(buffer)))
    return error;

  // The first lookup links the whole object.
  if (auto found = (*jit)->lookup(anySymbol); !found) {
    std::string effect = toString(found.takeError());
    return createStringError("cannot link the object: " +
                             (causes->empty() ? effect : *causes));
  }
  return std::unique_ptr<ObjectLoader>(new ObjectLoader(std::move(*jit)));
}

ObjectLoader::ObjectLoader(std::unique_ptr<orc::LLJIT> jit)
    : jit(std::move(jit)) {}

ObjectLoader::~ObjectLoader() = default;

void *ObjectLoader::lookup(StringRef symbol) {
  std::optional<orc::ExecutorAddr> address =
      expectedToOptional(jit->lookup(symbol));
  return address ? address->toPtr<void *>() : nullptr;
}

mlir::tile::runtime::Outcome
mlir::tile::loadObjectModule(StringRef objectBytes,
                             std::unique_ptr<runtime::Module> &module) {
  auto loaded = ObjectLoader::load(objectBytes);
  if (!loaded)
    return {TILE_ERROR_INVALID_ARTIFACT, toString(loaded.takeError())};
  return runtime::loadCpuModule(
      [loader = std::shared_ptr(std::move(*loaded))](const char *name) {
        return loader->lookup(name);
      },
      module);
}
