list(JOIN TILE_SANITIZER_FLAGS " " sanitizer_flags)
configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)

add_subdirectory(Unit)
add_subdirectory(Fuzz)

# The tests compile this for another processor. Here it only tells clang-tidy that it is C.
add_library(Aarch64Launcher OBJECT EXCLUDE_FROM_ALL python/harness/aarch64.c)
