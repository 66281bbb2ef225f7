add_tile_unit_test(LanguageTests
  ControlFlowTest.cpp
  CooperationTest.cpp
  KernelTest.cpp
  OperationsTest.cpp

  LINK TileShared
)
