add_tile_unit_test(LanguageTests
  ControlFlowTest.cpp
  KernelTest.cpp
  OperationsTest.cpp

  LINK TileShared
)
