file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/include/tile/Version.h
     CONTENT "#define TILE_VERSION \"${PROJECT_VERSION}\"\n")

add_tile_library(TileTools
  LspServerMain.cpp
  OptMain.cpp
  Source.cpp
  Support.cpp
  TranslateMain.cpp

  LINK TileCompiler
)
