//===- Tools.h - Entry points of the command-line tools ---------*- C++ -*-===//
//
// Each declares its options when it is called, so that all can share one
// executable.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_TOOLS_TOOLS_H
#define TILE_TOOLS_TOOLS_H

namespace mlir::tile {

/// Only in a build with Clang's library.
int ccMain(int argc, char **argv);
int irasMain(int argc, char **argv);
int lspServerMain(int argc, char **argv);
int machineMain(int argc, char **argv);
int optMain(int argc, char **argv);
int runMain(int argc, char **argv);
int translateMain(int argc, char **argv);

} // namespace mlir::tile

#endif // TILE_TOOLS_TOOLS_H
