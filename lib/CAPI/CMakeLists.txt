add_tile_library(TileCAPI Compiler.cpp LINK TileCompiler TileCPUObjectLoader)
