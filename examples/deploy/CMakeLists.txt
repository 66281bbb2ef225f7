cmake_minimum_required(VERSION 3.20)
project(deploy LANGUAGES C)

find_package(Tile REQUIRED)

tile_add_kernels(saxpy SOURCES saxpy.mlir TARGETS sm_90a sm_80 sm_75 cpu)

add_executable(deploy main.c)
target_link_libraries(deploy PRIVATE saxpy)
