//===- Support.h - Errors and files for the tools ---------------*- C++ -*-===//

#ifndef TILE_LIB_TOOLS_SUPPORT_H
#define TILE_LIB_TOOLS_SUPPORT_H

#include "mlir/Support/LLVM.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/MemoryBuffer.h"

namespace mlir::tile::tools {

/// Makes errors, `--version` and crash reports speak of this tool, not of LLVM.
/// Call it after `InitLLVM`.
void setUpTool(StringRef path);

/// Sets up the tool and parses its command line; `--help` lists only the
/// options in `category`.
void parseCommandLine(ArrayRef<const char *> arguments,
                      llvm::cl::OptionCategory &category, StringRef overview);

/// Prints an error that has no source location, and returns failure.
LogicalResult reportError(const Twine &message);

template <typename First, typename... Rest>
LogicalResult reportError(const char *format, const First &first,
                          const Rest &...rest) {
  return reportError(llvm::formatv(format, first, rest...));
}

/// Reads a file, or standard input for "-". Null once an error is reported.
std::unique_ptr<llvm::MemoryBuffer> readFile(StringRef path);

/// Whether two paths name one file, which need not exist yet.
bool isSameFile(StringRef first, StringRef second);

/// Writes files so that a failure leaves every one of them as it was.
class OutputFiles {
public:
  OutputFiles() = default;
  OutputFiles(const OutputFiles &) = delete;
  ~OutputFiles();

  /// Writes `bytes` beside `path`, which is "-" for standard output.
  LogicalResult stage(StringRef path, std::string bytes);

  /// Moves everything staged into place.
  LogicalResult commit();

private:
  struct Replacement {
    std::string path;
    llvm::sys::fs::TempFile file;
  };
  /// A device or a pipe, which can only be written in place.
  struct Stream {
    std::string path;
    std::string bytes;
  };

  std::vector<Replacement> replacements;
  std::vector<Stream> streams;
};

} // namespace mlir::tile::tools

#endif // TILE_LIB_TOOLS_SUPPORT_H
