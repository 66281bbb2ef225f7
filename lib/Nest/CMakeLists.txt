add_tile_library(TileNest
  Calibration.cpp
  Collectives.cpp
  Device.cpp
  Evaluator.cpp
  Kernel.cpp
  KernelCost.cpp
  KernelWork.cpp
  Master.cpp
  Peers.cpp
  Place.cpp
  Probes.cpp
  Program.cpp
  ProgramCost.cpp
  Ranks.cpp
  Runner.cpp
  Sampler.cpp
  Session.cpp
  View.cpp

  LINK TileCompiler TileCPUObjectLoader TileFrontend TileInterpreter TileMachine TileSimulator
)
