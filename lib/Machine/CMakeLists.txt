add_tile_library(TileMachine
  Discovery.cpp
  Files.cpp
  Model.cpp
  Simulation.cpp
  Sites.cpp

  LINK TileRuntime nlohmann_json::nlohmann_json
)
