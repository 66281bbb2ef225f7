//===- Compile.h - The compiler, for callers with no MLIR -------*- C++ -*-===//
//
// No header of LLVM's is included. Compiler.h takes a module in place of text.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_COMPILER_COMPILE_H
#define TILE_COMPILER_COMPILE_H

#include "tile/Frontend/Types.h"

#include <functional>

namespace mlir::tile {

enum class OutputKind {
  Ptx,
  Cubin,
  Object,
  Assembly,
  LLVM,
  Header,
  /// An object with code for several targets, which the runtime chooses from.
  Bundle,
  BundleHeader,
  /// The program itself, as text.
  Program,
};

/// As `tile-translate --emit` spells it.
std::optional<OutputKind> parseOutputKind(std::string_view name);

struct CompileOptions {
  /// "cpu", or a GPU architecture such as "sm_90a". For a bundle, a list with
  /// commas, in which a processor is "cpu:NAME".
  std::string target = "cpu";
  /// For the CPU target: one of LLVM's processor names, or "native". In a
  /// bundle, "native" makes "cpu" stand for every level of the architecture.
  std::string cpu = "native";
  /// For the CPU target and for bundles; the host's if empty.
  std::string triple = {};
  OutputKind output = OutputKind::Object;
  /// Whether to add a variant for dense arguments beside each kernel. A
  /// launcher that has stated the real arguments' facts has no use for one.
  bool variants = true;
  /// For a bundle: the C identifier that its symbol and functions are named by.
  std::string name = "kernels";
  /// For the CPU target: the threading runtime that the code calls. One of
  /// "libomp", "libgomp", "pool", "pmsis" and "upstream", or the path of a rule
  /// file; libomp if empty.
  std::string ompRuntime = {};
};

struct Message {
  enum class Severity { Error, Warning, Remark };

  /// As "file:line:column: error: text".
  std::string str() const;

  Severity severity;
  /// Its notes follow on further lines.
  std::string text;
  /// The place itself, then the calls that led to it.
  std::vector<frontend::SourcePosition> positions;
};

/// Is called before `compile` returns, and never twice at once. It must not
/// throw.
using MessageHandler = std::function<void(const Message &)>;

/// A program as MLIR text, and the file name that messages give it.
struct Source {
  std::string name;
  std::string text;
};

/// Compiles the kernels of all `sources` into one artifact, and returns its
/// bytes; or nothing, once `handler` has had an error. It never prints, exits
/// or sets an option of LLVM's, and any number of threads may call it at once.
std::optional<std::string> compile(const std::vector<Source> &sources,
                                   const CompileOptions &options,
                                   const MessageHandler &handler);

} // namespace mlir::tile

#endif // TILE_COMPILER_COMPILE_H
