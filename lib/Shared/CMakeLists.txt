# libtilec.so: all but the tools, on the shared MLIR. It is also a plugin of mlir-opt.
get_property(libraries GLOBAL PROPERTY TILE_LIBRARIES)
list(REMOVE_ITEM libraries TileTools)
list(TRANSFORM libraries REPLACE ".+" "$<TARGET_OBJECTS:\\0>" OUTPUT_VARIABLE objects)

add_library(TileShared SHARED Plugin.cpp ${objects})
add_dependencies(TileShared tile-headers)
target_link_libraries(TileShared PRIVATE TileSimulator TileRuntime TileMLIR)
target_include_directories(TileShared INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
set_target_properties(TileShared PROPERTIES OUTPUT_NAME tilec)
