tile_tablegen(Passes.td Passes.h.inc -gen-pass-decls -name MathToArith)
tile_tablegen(Passes.td math-passes.md -gen-pass-doc)
