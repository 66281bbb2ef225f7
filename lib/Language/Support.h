//===- Support.h - The library's failures, as exceptions --------*- C++ -*-===//

#ifndef TILE_LIB_LANGUAGE_SUPPORT_H
#define TILE_LIB_LANGUAGE_SUPPORT_H

#include "tile/Compiler/Compile.h"
#include "tile/Language/Types.h"
#include "tile/Runtime/GpuDriver.h"

namespace tilec::detail {

inline void require(const mlir::tile::runtime::Outcome &outcome) {
  if (outcome.failed())
    throw Error(outcome.message);
}

inline std::string
compileOrThrow(const std::vector<mlir::tile::Source> &sources,
               const mlir::tile::CompileOptions &options) {
  using mlir::tile::Message;
  std::string error;
  std::optional<std::string> artifact =
      compile(sources, options, [&](const Message &message) {
        if (error.empty() && message.severity == Message::Severity::Error)
          error = message.str();
      });
  if (!artifact)
    throw Error(error);
  return std::move(*artifact);
}

} // namespace tilec::detail

#endif // TILE_LIB_LANGUAGE_SUPPORT_H
