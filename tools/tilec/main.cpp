//===- main.cpp - Every tool in one executable ----------------------------===//
//
// Runs the tool that it is called as, so that the self-contained build holds
// one copy of LLVM.
//
//===----------------------------------------------------------------------===//

#include "tile/Tools/Tools.h"

#include <cstdio>
#include <cstdlib>
#include <string_view>

using namespace mlir::tile;

namespace {
struct Tool {
  std::string_view name;
  int (*run)(int, char **);
};
} // namespace

static constexpr Tool kTools[] = {{"tile-iras", irasMain},
                                  {"tileiras", irasMain},
                                  {"tile-lsp-server", lspServerMain},
                                  {"tile-machine", machineMain},
                                  {"tile-opt", optMain},
                                  {"tile-run", runMain},
                                  {"tile-translate", translateMain}};

int main(int argc, char **argv) {
  // The tool is named by a link to this file, or else by the first argument.
  for (int word = 0; word < 2 && word < argc; ++word) {
    std::string_view name = argv[word];
    name.remove_prefix(name.rfind('/') + 1);
    for (const Tool &tool : kTools)
      if (name == tool.name)
        return tool.run(argc - word, argv + word);
  }
  std::fputs(
      "tilec: error: expected the name of a tool: tile-iras, tile-lsp-server, "
      "tile-machine, tile-opt, tile-run or tile-translate\n",
      stderr);
  return EXIT_FAILURE;
}
