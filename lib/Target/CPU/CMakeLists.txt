find_package(Threads REQUIRED)

add_tile_library(TileCPUObjectLoader
  BuiltinThreads.cpp
  ObjectLoader.cpp
  OutlineLoops.cpp

  LINK Threads::Threads ${CMAKE_DL_LIBS}
)

add_tile_library(TileCPUTarget
  ExportCode.cpp
  ExportHeader.cpp
  Processor.cpp

  LINK TileCPUDialect
)
