//===- Tools.h - Entry points of the command-line tools ---------*- C++ -*-===//

#ifndef TILE_TOOLS_TOOLS_H
#define TILE_TOOLS_TOOLS_H

namespace mlir::tile {

int optMain(int argc, char **argv);

} // namespace mlir::tile

#endif // TILE_TOOLS_TOOLS_H
