# Any build can compile it, but only a sanitized one has the coverage that guides it.
add_executable(tile-fuzz EXCLUDE_FROM_ALL ParserFuzzer.cpp)
target_include_directories(tile-fuzz PRIVATE ${PROJECT_SOURCE_DIR}/lib/Tools)
target_link_libraries(tile-fuzz PRIVATE TileTools)
target_link_options(tile-fuzz PRIVATE -fsanitize=fuzzer)
