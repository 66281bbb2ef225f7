list(JOIN TILE_SANITIZER_FLAGS " " sanitizer_flags)
configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)

add_subdirectory(Unit)
add_subdirectory(Fuzz)
