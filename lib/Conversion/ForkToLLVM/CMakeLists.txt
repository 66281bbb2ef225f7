add_tile_library(TileForkToLLVM
  CodeBuilder.cpp
  ForkToLLVM.cpp
  Frames.cpp
  Nodes.cpp
  Points.cpp

  LINK TileForkTransforms TileTasks
)
