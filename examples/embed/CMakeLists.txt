cmake_minimum_required(VERSION 3.20)
project(embed LANGUAGES CXX)

find_package(Tile REQUIRED COMPONENTS Dialects)

add_executable(embed embed.cpp)
target_link_libraries(embed PRIVATE Tile::Dialects)
