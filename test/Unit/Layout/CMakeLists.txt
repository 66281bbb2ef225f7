add_tile_unit_test(LayoutTests LayoutTest.cpp LINK TileGPULayout)
