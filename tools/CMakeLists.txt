foreach(tool tile-lsp-server tile-opt tile-run tile-translate)
  add_executable(${tool} ${tool}/main.cpp)
  target_link_libraries(${tool} PRIVATE TileTools)
endforeach()
