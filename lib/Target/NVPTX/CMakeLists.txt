add_tile_library(TileNVPTXTarget
  AssembleCubin.cpp
  ExportCode.cpp
  LongCode.cpp

  LINK TileLLVMSupport
)
