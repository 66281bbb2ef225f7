//===- IrasInstall.cpp - Where front ends find tile-iras ------------------===//

#include "IrasInstall.h"
#include "Support.h"

#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/WithColor.h"

using namespace mlir;
using namespace mlir::tile;
namespace fs = llvm::sys::fs;
namespace path = llvm::sys::path;

static constexpr StringLiteral kName = "tileiras";

/// In a wheel the tool is a script, and the process is Python.
static std::string findOwnFile(StringRef command) {
  llvm::ErrorOr<std::string> found = llvm::sys::findProgramByName(command);
  SmallString<128> file;
  if (found && !fs::real_path(*found, file))
    return file.str().str();
  return fs::getMainExecutable(nullptr, nullptr);
}

/// cuTile takes pip's copy if these packages are of one release.
static bool hasPipCopy(StringRef python) {
  constexpr StringLiteral kTest = R"(
from importlib.metadata import version
names = "nvidia-cuda-tileiras", "nvidia-cuda-nvcc", "nvidia-nvvm"
raise SystemExit(len({tuple(version(name).split(".")[:2]) for name in names}) - 1)
)";
  constexpr unsigned kSeconds = 30;
  std::optional<StringRef> nowhere = "";
  return llvm::sys::ExecuteAndWait(python, {python, "-c", kTest}, std::nullopt,
                                   {nowhere, nowhere, nowhere}, kSeconds) == 0;
}

static void warnOfOthers(StringRef tool, StringRef link) {
  llvm::ErrorOr<std::string> first = llvm::sys::findProgramByName(kName);
  if (!first || !fs::equivalent(*first, link))
    llvm::outs() << "To use it, put " << path::parent_path(link)
                 << " first on PATH.\n";
  for (const llvm::ErrorOr<std::string> &python :
       {llvm::sys::findProgramByName("python3", {path::parent_path(tool)}),
        llvm::sys::findProgramByName("python3")})
    if (python && hasPipCopy(*python)) {
      llvm::WithColor::warning()
          << "cuTile will take the tileiras that pip installed, whatever PATH "
             "says; to remove that, run: "
          << *python << " -m pip uninstall nvidia-cuda-tileiras\n";
      return;
    }
}

LogicalResult tools::installIras(StringRef command, StringRef folder) {
  if (folder.empty())
    return reportError("expected a folder after --install");
  std::string tool = findOwnFile(command);
  SmallString<128> link = folder;
  std::error_code error = fs::make_absolute(link);
  path::append(link, kName);
  if (!error && !fs::equivalent(link, tool)) {
    error = fs::create_directories(folder);
    error = error ? error : fs::create_link(tool, link);
  }
  if (error)
    return reportError("cannot make '{0}': {1}", link, error.message());
  llvm::outs() << link << " is " << tool << ".\n";
  warnOfOthers(tool, link);
  return success();
}
