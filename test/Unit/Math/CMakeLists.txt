add_tile_unit_test(TileMathTest
  AccuracyTest.cpp
  ExactTest.cpp
  GpuModel.cpp
  Harness.cpp
  LINK TileMathToArith
)
target_compile_definitions(TileMathTest PRIVATE
  TILE_MATH_MANUAL="${PROJECT_SOURCE_DIR}/docs/math.md")
