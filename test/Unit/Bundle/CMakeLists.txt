set(program ${PROJECT_SOURCE_DIR}/examples/vector_add.mlir)
tile_add_kernels(all_gpus SOURCES ${program} TARGETS sm_75 sm_90a sm_80)
tile_add_kernels(new_gpus SOURCES ${program} TARGETS sm_89 sm_90a)

add_tile_unit_test(BundleTests BundleTest.cpp LINK all_gpus new_gpus TileRuntime TileSimulator)
