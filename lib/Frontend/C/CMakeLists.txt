add_tile_library(TileImportC OPTIONAL
  Clauses.cpp
  Directives.cpp
  Expressions.cpp
  Globals.cpp
  Import.cpp
  Operators.cpp
  ParallelLoops.cpp
  Places.cpp
  Statements.cpp
  Types.cpp

  LINK TileOpenMPTransforms ${TILE_CLANG_LIBRARY}
)
# Clang finds its own headers, and the system's, from where its driver lies.
target_compile_definitions(TileImportC PRIVATE TILE_CLANG="${LLVM_TOOLS_BINARY_DIR}/clang")
