tile_tablegen(Passes.td Passes.h.inc -gen-pass-decls -name TileGPU)
tile_tablegen(Passes.td tilegpu-passes.md -gen-pass-doc)
