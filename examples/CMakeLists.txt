# Each folder is a project of its own, which the tests build against an installed package. These
# targets only tell clang-tidy how the sources are compiled.
file(GLOB sources CONFIGURE_DEPENDS cpp/*.cpp embed/*.cpp)
add_library(TileExamples OBJECT EXCLUDE_FROM_ALL ${sources})
target_link_libraries(TileExamples PRIVATE TileMLIR)

tile_add_kernels(saxpy SOURCES deploy/saxpy.mlir TARGETS cpu:native)
set_target_properties(saxpy PROPERTIES EXCLUDE_FROM_ALL ON SYSTEM ON)
add_library(TileDeployExample OBJECT EXCLUDE_FROM_ALL deploy/main.c)
target_link_libraries(TileDeployExample PRIVATE saxpy)
