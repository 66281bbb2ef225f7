tile_tablegen(Passes.td Passes.h.inc -gen-pass-decls -name TileCPU)
tile_tablegen(Passes.td tilecpu-passes.md -gen-pass-doc)
