add_tile_library(TileInterpreter
  Accesses.cpp
  Blocks.cpp
  Clock.cpp
  Datum.cpp
  Elementwise.cpp
  Interpreter.cpp
  Memory.cpp
  Printing.cpp
  Races.cpp
  Recursion.cpp
  Tiles.cpp

  LINK TileDialect TileForkDialect
)
# The reference must round as written, whatever the host can fuse.
target_compile_options(TileInterpreter PRIVATE -ffp-contract=off)
