add_tile_library(TileLanguage
  ControlFlow.cpp
  Device.cpp
  Export.cpp
  Kernel.cpp
  Tracer.cpp

  LINK TileCompiler TileCPUObjectLoader TileFrontend TileSimulator
)
