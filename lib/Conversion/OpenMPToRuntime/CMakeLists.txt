# The shipped rules are part of the library, so that it needs no file beside it.
set(shipped)
foreach(name common libgomp libomp pmsis pool)
  set(file ${PROJECT_SOURCE_DIR}/runtimes/${name}.rules)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  file(READ ${file} text)
  string(APPEND shipped "{\"${name}\", R\"rules(${text})rules\"},\n")
endforeach()
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/include/tile/ShippedRules.inc
     CONTENT "@shipped@" @ONLY)

add_tile_library(TileOpenMPToRuntime
  Atomics.cpp
  Builtins.cpp
  Captures.cpp
  Construct.cpp
  Expander.cpp
  Expressions.cpp
  LoopNest.cpp
  OpenMPToRuntime.cpp
  RuleParser.cpp
  Symbols.cpp

  LINK TileOpenMPTransforms
)
