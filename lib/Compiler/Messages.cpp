//===- Messages.cpp - Diagnostics that outlive their context --------------===//

#include "tile/Compiler/Compiler.h"

#include "mlir/IR/Diagnostics.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::tile;
using Positions = std::vector<frontend::SourcePosition>;

static void addPositions(Location location, Positions &positions) {
  if (auto call = dyn_cast<CallSiteLoc>(location)) {
    addPositions(call.getCallee(), positions);
    addPositions(call.getCaller(), positions);
  } else if (auto name = dyn_cast<NameLoc>(location)) {
    addPositions(name.getChildLoc(), positions);
  } else if (auto fused = dyn_cast<FusedLoc>(location)) {
    if (!fused.getLocations().empty())
      addPositions(fused.getLocations().front(), positions);
  } else if (auto file = dyn_cast<FileLineColRange>(location)) {
    positions.push_back(
        {file.getFilename().str(), file.getStartLine(), file.getStartColumn()});
  }
}

Message tile::toMessage(const Diagnostic &diagnostic) {
  Message message = {Message::Severity::Remark, diagnostic.str(), {}};
  if (diagnostic.getSeverity() == DiagnosticSeverity::Error)
    message.severity = Message::Severity::Error;
  else if (diagnostic.getSeverity() == DiagnosticSeverity::Warning)
    message.severity = Message::Severity::Warning;
  addPositions(diagnostic.getLocation(), message.positions);
  for (const Diagnostic &note : diagnostic.getNotes()) {
    Positions positions;
    addPositions(note.getLocation(), positions);
    message.text += "\nnote: " + note.str();
    if (!positions.empty())
      message.text += llvm::formatv(" ({0}:{1})", positions.front().file,
                                    positions.front().line);
  }
  return message;
}

std::string Message::str() const {
  std::string place;
  if (!positions.empty())
    place = llvm::formatv("{0}:{1}:{2}: ", positions.front().file,
                          positions.front().line, positions.front().column);
  return place +
         (severity == Severity::Error     ? "error: "
          : severity == Severity::Warning ? "warning: "
                                          : "remark: ") +
         text;
}
