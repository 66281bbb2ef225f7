add_tile_library(TileOpenMPTransforms
  ExpandSharing.cpp
  ForwardScalars.cpp
  MergeRegions.cpp
  RemoveBarriers.cpp
  Utils.cpp
)
