add_tile_library(TileCPUObjectLoader ObjectLoader.cpp LINK TileLLVMSupport TileRuntime)

add_tile_library(TileCPUTarget
  ExportBundle.cpp
  ExportCode.cpp
  ExportHeader.cpp
  OutlineLoops.cpp
  Processor.cpp

  LINK TileCPUDialect TileLLVMSupport
)
