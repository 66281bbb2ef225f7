add_tile_library(TilePreparePipeline PreparePipeline.cpp LINK TileTransforms)
add_tile_library(TileLineTables LineTables.cpp)

add_subdirectory(CPU)
add_subdirectory(GPU)
add_subdirectory(Recursion)

add_tile_library(TileCompiler
  Bundle.cpp
  Compiler.cpp
  Messages.cpp
  Parser.cpp
  Registration.cpp

  LINK TileCPUBackend TileGPUBackend TileLinalgToTile TileNestDialect TileRecursionBackend
       TileRuntime
)
