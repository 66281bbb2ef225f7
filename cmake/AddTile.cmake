list(APPEND CMAKE_MODULE_PATH ${LLVM_CMAKE_DIR})
include(TableGen)

# Everything that TableGen generates.
add_custom_target(tile-headers)

# tile_tablegen(<file.td> <output> <mlir-tblgen flags>...)
function(tile_tablegen source output)
  set(LLVM_TARGET_DEFINITIONS ${source})
  tablegen(MLIR ${output} ${ARGN} EXTRA_INCLUDES ${MLIR_INCLUDE_DIRS} ${PROJECT_SOURCE_DIR}/include)
  file(RELATIVE_PATH name ${PROJECT_BINARY_DIR}/include ${CMAKE_CURRENT_BINARY_DIR}/${output})
  string(MAKE_C_IDENTIFIER ${name} name)
  add_custom_target(${name} DEPENDS ${CMAKE_CURRENT_BINARY_DIR}/${output})
  add_dependencies(tile-headers ${name})
endfunction()

# Upstream's headers are parsed once, for all targets.
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/precompiled.cpp CONTENT "")
add_library(TilePrecompiled OBJECT ${PROJECT_BINARY_DIR}/precompiled.cpp)
target_link_libraries(TilePrecompiled PRIVATE TileMLIR)
target_precompile_headers(TilePrecompiled PRIVATE ${PROJECT_SOURCE_DIR}/cmake/Precompiled.h)
# Without a timestamp in the header, ccache can reuse it.
target_compile_options(TilePrecompiled PRIVATE
  "$<$<CXX_COMPILER_ID:Clang>:SHELL:-Xclang -fno-pch-timestamp>")

# add_tile_library(<name> [OPTIONAL] <sources>... [LINK <libraries>...])
# A static library that uses MLIR. An OPTIONAL one is no part of libtilec.so.
function(add_tile_library name)
  cmake_parse_arguments(ARG "OPTIONAL" "" "LINK" ${ARGN})
  add_library(${name} STATIC ${ARG_UNPARSED_ARGUMENTS})
  target_link_libraries(${name} PUBLIC ${ARG_LINK} TileMLIR)
  target_precompile_headers(${name} REUSE_FROM TilePrecompiled)
  add_dependencies(${name} tile-headers)
  if(NOT ARG_OPTIONAL)
    set_property(GLOBAL APPEND PROPERTY TILE_LIBRARIES ${name})
  endif()
endfunction()
