file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/include/tile/Version.h
     CONTENT "#define TILE_VERSION \"${PROJECT_VERSION}\"\n")

add_tile_library(TileTools
  Arguments.cpp
  Array.cpp
  Facts.cpp
  IrasInstall.cpp
  IrasMain.cpp
  LspServerMain.cpp
  Machine.cpp
  MachineMain.cpp
  NestedMachine.cpp
  OptMain.cpp
  ParserGuard.cpp
  RunMain.cpp
  Source.cpp
  Support.cpp
  TranslateMain.cpp

  LINK TileSimulator TileCompiler TileCPUObjectLoader TileImportTileIR TileInterpreter
       TileNest TileRuntime
)

if(TILE_BUILD_CC)
  add_tile_library(TileCC OPTIONAL CCMain.cpp LINK TileImportC TileTools)
endif()
