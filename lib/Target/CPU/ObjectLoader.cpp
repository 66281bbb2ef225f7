//===- ObjectLoader.cpp - Load a CPU object into this process -------------===//

#include "tile/Target/CPU/ObjectLoader.h"
#include "BuiltinThreads.h"
#include "tile/Runtime/LaunchDescription.h"

#include "llvm/ExecutionEngine/Orc/AbsoluteSymbols.h"
#include "llvm/ExecutionEngine/Orc/Debugging/ELFDebugObjectPlugin.h"
#include "llvm/ExecutionEngine/Orc/LLJIT.h"
#include "llvm/Object/ObjectFile.h"
#include "llvm/Support/TargetSelect.h"

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <dlfcn.h>

using namespace llvm;
using mlir::tile::NamedFunction;
using mlir::tile::ObjectLoader;

/// The stand-in's functions as libomp defines them; none if there is no libomp.
static std::vector<NamedFunction> findOpenMPFunctions() {
  // A second OpenMP runtime must not join one that the process already has.
  void *library = RTLD_DEFAULT;
  if (!dlsym(library, "__kmpc_fork_call")) {
    for (int flags : {RTLD_NOW | RTLD_NOLOAD, RTLD_NOW})
      for (const char *name : {"libomp.so.5", "libomp.so", "libiomp5.so"})
        library = library ? library : dlopen(name, flags);
    if (!library)
      return {};
  }
  std::vector<NamedFunction> functions =
      mlir::tile::getBuiltinThreadFunctions();
  for (NamedFunction &function : functions) {
    function.address = dlsym(library, function.name);
    if (!function.address)
      return {};
  }
  return functions;
}

/// Everything that an object may import. libc's functions are listed too, since
/// a static program cannot look up its own.
static std::vector<NamedFunction> getImports(ObjectLoader::Threads threads) {
  std::vector<NamedFunction> imports;
  bool useOpenMP = threads == ObjectLoader::Threads::PreferOpenMP;
  // Idle threads spin, so two runtimes would take each other's cores.
  if (useOpenMP && !dlsym(RTLD_DEFAULT, "__kmpc_fork_call"))
    imports = mlir::tile::findGnuThreadFunctions();
  if (useOpenMP && imports.empty()) {
    static const std::vector<NamedFunction> openMP = findOpenMPFunctions();
    imports = openMP;
  }
  if (imports.empty())
    imports = mlir::tile::getBuiltinThreadFunctions();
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
  return imports;
}

static Error checkIsForHost(MemoryBufferRef buffer, const Triple &host) {
  auto object = object::ObjectFile::createObjectFile(buffer);
  if (!object)
    return object.takeError();
  if (!(*object)->isRelocatableObject())
    return createStringError("expected a relocatable object file");
  if ((*object)->getArch() != host.getArch())
    return createStringError("expected an object for " + host.getArchName() +
                             ", got one for " +
                             Triple::getArchTypeName((*object)->getArch()));
  return Error::success();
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
ObjectLoader::load(StringRef objectBytes, Threads threads) {
  static const bool noTarget =
      InitializeNativeTarget() || InitializeNativeTargetAsmPrinter();
  if (noTarget)
    return createStringError("this build cannot run code on this processor");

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
  if (Error error = checkIsForHost(*buffer, (*jit)->getTargetTriple()))
    return error;

  orc::SymbolMap imports;
  for (auto [name, address] : getImports(threads))
    imports[(*jit)->mangleAndIntern(name)] = {
        orc::ExecutorAddr::fromPtr(address),
        JITSymbolFlags::Exported | JITSymbolFlags::Callable};
  if (Error error = (*jit)->getMainJITDylib().define(
          orc::absoluteSymbols(std::move(imports))))
    return error;
  if (Error error = (*jit)->addObjectFile(std::move(buffer)))
    return error;

  // The first lookup links the whole object.
  if (auto found = (*jit)->lookup(runtime::kDescriptionSymbol); !found) {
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
