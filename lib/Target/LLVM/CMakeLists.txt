add_tile_library(TileLLVMSupport Support.cpp)
