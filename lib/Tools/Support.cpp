//===- Support.cpp - Errors and files for the tools -----------------------===//

#include "Support.h"

#include "tile/Version.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/PrettyStackTrace.h"
#include "llvm/Support/WithColor.h"

#include <csignal>
#include <filesystem>

using namespace mlir;
using namespace mlir::tile;
using tools::OutputFiles;
using tools::reportError;
namespace fs = llvm::sys::fs;

static StringRef toolName;

void tools::setUpTool(StringRef path) {
  toolName = llvm::sys::path::filename(path);
  // A file that outgrows its limit is then a failed write, not a crash.
  std::signal(SIGXFSZ, SIG_IGN);
  llvm::setBugReportMsg("PLEASE report this crash to the tilec project, with "
                        "the input and the backtrace.\n");
  llvm::cl::SetVersionPrinter([](raw_ostream &os) {
    os << "tilec " TILE_VERSION " (LLVM " LLVM_VERSION_STRING ")\n";
  });
}

void tools::parseCommandLine(ArrayRef<const char *> arguments,
                             llvm::cl::OptionCategory &category,
                             StringRef overview) {
  setUpTool(arguments.front());
  llvm::cl::HideUnrelatedOptions(category);
  llvm::cl::ParseCommandLineOptions(arguments.size(), arguments.data(),
                                    overview);
}

LogicalResult tools::reportError(const Twine &message) {
  llvm::WithColor::error(llvm::errs(), toolName) << message << "\n";
  return failure();
}

std::unique_ptr<llvm::MemoryBuffer> tools::readFile(StringRef path) {
  auto buffer = llvm::MemoryBuffer::getFileOrSTDIN(path);
  if (buffer)
    return std::move(*buffer);
  (void)reportError("cannot read '{0}': {1}", path,
                    buffer.getError().message());
  return nullptr;
}

/// `path` with its symbolic links followed, even to a file that is missing.
static std::string resolve(StringRef path) {
  constexpr int kMaxLinks = 40;
  std::error_code error;
  std::filesystem::path file = std::filesystem::absolute(path.str(), error);
  for (int i = 0; i < kMaxLinks && is_symlink(file, error); ++i)
    file = file.parent_path() / read_symlink(file, error);
  file = weakly_canonical(file, error);
  return error ? path.str() : file.string();
}

/// Whether `path` is standard input or output, a device or a pipe.
static bool isStream(StringRef path) {
  bool isOther = false;
  return path == "-" || path == "/dev/stdout" ||
         (!fs::is_other(path, isOther) && isOther);
}

bool tools::isSameFile(StringRef first, StringRef second) {
  if (isStream(first) || isStream(second))
    return false;
  return fs::equivalent(first, second) || resolve(first) == resolve(second);
}

static LogicalResult checkWritten(StringRef path, std::error_code error) {
  return error ? reportError("cannot write '{0}': {1}", path, error.message())
               : success();
}

static std::error_code writeAll(llvm::raw_fd_ostream &stream, StringRef bytes) {
  stream << bytes;
  stream.flush();
  std::error_code error = stream.error();
  stream.clear_error();
  return error;
}

OutputFiles::~OutputFiles() {
  for (Replacement &replacement : replacements)
    llvm::consumeError(replacement.file.discard());
}

LogicalResult OutputFiles::stage(StringRef path, std::string bytes) {
  if (isStream(path)) {
    streams.push_back(
        {path == "/dev/stdout" ? "-" : path.str(), std::move(bytes)});
    return success();
  }
  if (path.empty() || path.ends_with("/") || fs::is_directory(path))
    return checkWritten(path, std::make_error_code(std::errc::is_a_directory));

  std::string target = resolve(path);
  llvm::ErrorOr<fs::perms> permissions = fs::getPermissions(target);
  // Renaming would replace a file that its owner has made read-only.
  if (permissions &&
      failed(checkWritten(path, fs::access(target, fs::AccessMode::Write))))
    return failure();

  llvm::Expected<fs::TempFile> file = fs::TempFile::create(
      llvm::sys::path::parent_path(target) + "/.tile-%%%%%%%%");
  if (!file)
    return checkWritten(path, llvm::errorToErrorCode(file.takeError()));
  int descriptor = file->FD;
  replacements.push_back({target, std::move(*file)});
  if (permissions)
    (void)fs::setPermissions(descriptor, *permissions);
  llvm::raw_fd_ostream stream(descriptor, /*shouldClose=*/false);
  return checkWritten(path, writeAll(stream, bytes));
}

LogicalResult OutputFiles::commit() {
  for (const auto &[path, bytes] : std::exchange(streams, {})) {
    std::error_code error;
    llvm::raw_fd_ostream stream(path, error);
    if (failed(checkWritten(path, error ? error : writeAll(stream, bytes))))
      return failure();
  }
  while (!replacements.empty()) {
    Replacement last = std::move(replacements.back());
    replacements.pop_back();
    if (failed(checkWritten(last.path,
                            llvm::errorToErrorCode(last.file.keep(last.path)))))
      return failure();
  }
  return success();
}
