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
  Subscripts.cpp
  Types.cpp

  LINK TileDialect
)
