add_executable(ExportMatmul matmul.cpp)
target_link_libraries(ExportMatmul PRIVATE TileShared)
set_target_properties(ExportMatmul PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_custom_command(TARGET ExportMatmul POST_BUILD
                   COMMAND ExportMatmul matmul_bf16.mlir matmul_f32.mlir)

# The benchmarks compile these themselves. Here they only tell clang-tidy that they are C.
file(GLOB kernels openmp/*.c)
add_library(OpenMPKernels OBJECT EXCLUDE_FROM_ALL ${kernels})
target_compile_options(OpenMPKernels PRIVATE -fopenmp)

add_library(BitonicPeer OBJECT EXCLUDE_FROM_ALL bitonic.cpp)

find_package(MPI QUIET COMPONENTS C)
if(MPI_C_FOUND)
  add_library(NestedPeer OBJECT EXCLUDE_FROM_ALL nested_peer.c)
  target_compile_options(NestedPeer PRIVATE -fopenmp)
  target_link_libraries(NestedPeer PRIVATE MPI::MPI_C)
endif()
