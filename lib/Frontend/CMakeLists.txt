add_tile_library(TileFrontend
  Arrays.cpp
  Builder.cpp
  ControlFlow.cpp
  Conversions.cpp
  Debugging.cpp
  ElementAccesses.cpp
  Elementwise.cpp
  Factories.cpp
  Products.cpp
  Reductions.cpp
  Shapes.cpp
  Spawning.cpp
  Subscripts.cpp
  Supersteps.cpp
  Types.cpp

  LINK TileDialect TileNestDialect
)

add_tile_library(TileImportTileIR
  TileIR/Arithmetic.cpp
  TileIR/Bytecode.cpp
  TileIR/ControlFlow.cpp
  TileIR/Cursor.cpp
  TileIR/Elements.cpp
  TileIR/Importer.cpp
  TileIR/Memory.cpp
  TileIR/Parameters.cpp
  TileIR/Shapes.cpp

  LINK TileFrontend TileGPUDialect
)
