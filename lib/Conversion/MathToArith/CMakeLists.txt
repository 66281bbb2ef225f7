add_tile_library(TileMathToArith
  ExpandMath.cpp
)
