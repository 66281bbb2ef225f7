tile_tablegen(Passes.td Passes.h.inc -gen-pass-decls -name TileCPUToLLVM)
tile_tablegen(Passes.td tilecpu-conversion-passes.md -gen-pass-doc)
