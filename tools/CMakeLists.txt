foreach(tool tile-opt)
  add_executable(${tool} ${tool}/main.cpp)
  target_link_libraries(${tool} PRIVATE TileTools)
endforeach()
