# The runtime's dlopen finds this by its name, once a test has linked it or put it on the path.
add_library(MockCuda SHARED MockCuda.cpp)
set_target_properties(MockCuda PROPERTIES
  OUTPUT_NAME cuda
  SOVERSION 1
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/mock)

add_tile_unit_test(RuntimeTests
  CudaTest.cpp
  LoadTest.cpp
  VariantTest.cpp

  LINK MockCuda TileRuntime
)
