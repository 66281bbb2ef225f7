list(JOIN TILE_SANITIZER_FLAGS " " sanitizer_flags)
configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)

add_subdirectory(Unit)
add_subdirectory(Fuzz)

# The tests compile this for another processor. Here it only tells clang-tidy that it is C.
add_library(Aarch64Launcher OBJECT EXCLUDE_FROM_ALL python/harness/aarch64.c)

# What --omp-runtime=pmsis calls, on the host's threads.
add_library(PmsisOnHost SHARED ${PROJECT_SOURCE_DIR}/runtimes/pmsis_shim.c)
target_include_directories(PmsisOnHost PRIVATE python/harness/Inputs)
target_link_libraries(PmsisOnHost PRIVATE -pthread)
set_target_properties(PmsisOnHost PROPERTIES OUTPUT_NAME pmsis_on_host NO_SONAME ON)
