//===- Export.cpp - Compiling C++ kernels ahead of time -------------------===//

#include "Support.h"
#include "tile/Language/Kernel.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/raw_ostream.h"

using namespace mlir::tile;
using namespace tilec::detail;

/// Replaces the file whole, or not at all.
static void writeWholeFile(const std::string &path, const std::string &bytes) {
  if (llvm::Error error = llvm::writeToOutput(path, [&](llvm::raw_ostream &os) {
        os << bytes;
        return llvm::Error::success();
      }))
    throw tilec::Error("cannot write " + toString(std::move(error)));
}

void tilec::export_kernels(const std::string &path,
                           const std::vector<AnyKernel> &kernels,
                           const std::vector<std::string> &targets,
                           const std::string &ompRuntime) {
  llvm::StringRef suffix = llvm::sys::path::extension(path);
  if (suffix != ".o" && suffix != ".mlir")
    throw Error("expected a path that ends in .o or .mlir, got '" + path + "'");
  std::vector<Source> sources;
  for (const AnyKernel &kernel : kernels)
    sources.push_back({"kernel", kernel.to_mlir()});
  auto compileTo = [&](OutputKind output) {
    return compileOrThrow(sources, {.target = llvm::join(targets, ","),
                                    .output = output,
                                    .name = llvm::sys::path::stem(path).str(),
                                    .ompRuntime = ompRuntime});
  };
  if (suffix == ".mlir")
    return writeWholeFile(path, compileTo(OutputKind::Program));
  std::string header = compileTo(OutputKind::BundleHeader);
  writeWholeFile(path, compileTo(OutputKind::Bundle));
  writeWholeFile(path.substr(0, path.size() - 1) + "h", header);
}
