# The runtime is shared, so that Python can preload it.
execute_process(
  COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=libclang_rt.asan-${CMAKE_SYSTEM_PROCESSOR}.so
  OUTPUT_VARIABLE TILE_ASAN_LIBRARY OUTPUT_STRIP_TRAILING_WHITESPACE)
cmake_path(GET TILE_ASAN_LIBRARY PARENT_PATH folder)
file(CREATE_LINK ${TILE_ASAN_LIBRARY} ${PROJECT_BINARY_DIR}/libasan.so SYMBOLIC)
set(TILE_SANITIZER_FLAGS -fsanitize=address,undefined -shared-libsan -Wl,-rpath,${folder})

# Generated code carries no signature for the check of function types to read.
add_compile_options(-fsanitize=address,undefined -fno-sanitize=function -fno-sanitize-recover=all
                    -fsanitize-coverage=inline-8bit-counters,pc-table -gline-tables-only)
add_link_options(${TILE_SANITIZER_FLAGS})
