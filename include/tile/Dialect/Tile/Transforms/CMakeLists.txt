tile_tablegen(Passes.td Passes.h.inc -gen-pass-decls -name Tile)
tile_tablegen(Passes.td tile-passes.md -gen-pass-doc)
