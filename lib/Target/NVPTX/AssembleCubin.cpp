//===- AssembleCubin.cpp - From PTX to a cubin ----------------------------===//

#include "tile/Target/NVPTX/Export.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Program.h"

using namespace mlir;
using namespace mlir::tile;
namespace fs = llvm::sys::fs;
using llvm::sys::Process;

static FailureOr<std::string> findPtxas(Location loc) {
  if (std::optional<std::string> chosen = Process::GetEnv("TILEC_PTXAS")) {
    if (fs::can_execute(*chosen))
      return *chosen;
    return emitError(loc, "expected TILEC_PTXAS to name a program, got '")
           << *chosen << "'";
  }
  if (llvm::ErrorOr<std::string> found = llvm::sys::findProgramByName("ptxas"))
    return *found;
  std::string inToolkit =
      Process::GetEnv("CUDA_HOME").value_or("/usr/local/cuda") + "/bin/ptxas";
  if (fs::can_execute(inToolkit))
    return inToolkit;
  return emitError(loc, "a cubin needs NVIDIA's ptxas: put it on PATH, or set "
                        "TILEC_PTXAS or CUDA_HOME; PTX needs nothing");
}

static std::string readOrEmpty(const Twine &path) {
  auto file = llvm::MemoryBuffer::getFile(path);
  return file ? (*file)->getBuffer().str() : "";
}

FailureOr<std::string>
nvptx::assembleCubin(StringRef ptx, StringRef architecture, Location loc) {
  FailureOr<std::string> ptxas = findPtxas(loc);
  if (failed(ptxas))
    return failure();
  SmallString<64> folder;
  if (std::error_code error = fs::createUniqueDirectory("tilec", folder))
    return emitError(loc, "cannot make a temporary folder: ")
           << error.message();
  llvm::scope_exit remove([&] { (void)fs::remove_directories(folder); });
  std::string input = (folder + "/kernels.ptx").str(),
              output = (folder + "/kernels.cubin").str(),
              log = (folder + "/log").str();
  if (llvm::Error error = llvm::writeToOutput(input, [&](raw_ostream &stream) {
        stream << ptx;
        return llvm::Error::success();
      }))
    return emitError(loc, toString(std::move(error)));

  SmallVector<StringRef> command = {
      *ptxas, "--gpu-name", architecture, "-lineinfo", input, "-o", output};
  // CUDA's device runtime is linked in when the cubin is loaded.
  if (ptx.contains("__cudaCDP2"))
    command.push_back("--compile-only");
  std::string problem;
  int status = llvm::sys::ExecuteAndWait(*ptxas, command,
                                         /*Env=*/std::nullopt,
                                         {"", StringRef(log), StringRef(log)},
                                         /*SecondsToWait=*/0,
                                         /*MemoryLimit=*/0, &problem);
  problem += StringRef(readOrEmpty(log)).trim();
  std::string cubin = readOrEmpty(output);
  if (status != 0 || cubin.empty())
    return emitError(loc, "ptxas failed: ") << problem;
  if (!problem.empty())
    emitWarning(loc, problem);
  return cubin;
}
