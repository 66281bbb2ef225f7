file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/include/tile/Version.h
     CONTENT "#define TILE_VERSION \"${PROJECT_VERSION}\"\n")

add_tile_library(TileTools
  Arguments.cpp
  Array.cpp
  Facts.cpp
  LspServerMain.cpp
  Machine.cpp
  OptMain.cpp
  ParserGuard.cpp
  RunMain.cpp
  Source.cpp
  Support.cpp
  TranslateMain.cpp

  LINK TileCompiler TileCPUObjectLoader TileInterpreter TileRuntime
)
if(TARGET TileSimulator)
  target_link_libraries(TileTools PUBLIC TileSimulator)
  set_property(SOURCE Machine.cpp PROPERTY COMPILE_DEFINITIONS TILE_HAS_SIMULATOR)
endif()
