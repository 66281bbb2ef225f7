tile_tablegen(Passes.td Passes.h.inc -gen-pass-decls -name TileGPUToNVVM)
tile_tablegen(Passes.td tilegpu-to-nvvm-passes.md -gen-pass-doc)
