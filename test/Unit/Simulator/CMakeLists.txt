add_tile_unit_test(SimulatorTests
  ArithmeticTest.cpp
  CopyTest.cpp
  DriverTest.cpp
  Fixture.cpp
  MatrixTest.cpp
  ReportTest.cpp
  ThreadTest.cpp

  LINK TileSimulator
)
target_precompile_headers(SimulatorTests PRIVATE <gtest/gtest.h>)
target_compile_options(SimulatorTests PRIVATE
  "$<$<CXX_COMPILER_ID:Clang>:SHELL:-Xclang -fno-pch-timestamp>")
