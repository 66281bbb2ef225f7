cmake_minimum_required(VERSION 3.20)
project(kernels LANGUAGES CXX)

find_package(Tile REQUIRED)

# Each takes a device: cpu (the default), cuda, or a simulated GPU such as sim:sm_90a.
foreach(example matmul softmax stencil vector_add)
  add_executable(${example} ${example}.cpp)
  target_link_libraries(${example} PRIVATE Tile::Language)
endforeach()
