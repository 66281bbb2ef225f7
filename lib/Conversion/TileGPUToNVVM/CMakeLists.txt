add_tile_library(TileGPUToNVVM
  AsyncCopies.cpp
  Atomics.cpp
  Buffers.cpp
  ByteConversions.cpp
  Debugging.cpp
  Elementwise.cpp
  Emitter.cpp
  Exchanges.cpp
  FmaProducts.cpp
  Frame.cpp
  GlobalAccesses.cpp
  Memory.cpp
  MmaProducts.cpp
  Rearrangements.cpp
  Reductions.cpp
  Scans.cpp
  Standalone.cpp
  Teams.cpp
  ThreadCopies.cpp
  TileGPUToNVVM.cpp
  WgmmaProducts.cpp
  Window.cpp

  LINK TileGPUUtils
)
