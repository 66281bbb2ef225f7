add_tile_library(TileNestDialect NestDialect.cpp NestOps.cpp LINK TileDialect)
