cmake_minimum_required(VERSION 3.25)

# pip cannot be told of the preset, and these are the tools that the project is tested with.
if(SKBUILD)
  find_program(CMAKE_C_COMPILER NAMES clang-22 cc)
  find_program(CMAKE_CXX_COMPILER NAMES clang++-22 c++)
  find_program(TILE_LLD ld.lld-22)
  if(TILE_LLD AND CMAKE_CXX_COMPILER MATCHES "clang")
    add_link_options(--ld-path=${TILE_LLD})
  endif()
endif()
project(tilec VERSION 0.1.0 LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

option(TILE_BUILD_TESTS "Build the unit tests and configure lit" ON)
option(TILE_BUILD_PYTHON "Build the Python package's native module" OFF)
option(TILE_SANITIZE "Build with clang's ASan and UBSan, and with coverage for libFuzzer" OFF)

find_package(MLIR 22.1 REQUIRED CONFIG HINTS /usr/lib/llvm-22/lib/cmake/mlir)
find_package(nlohmann_json 3.10 REQUIRED)

find_library(TILE_CLANG_LIBRARY clang-cpp PATHS ${LLVM_LIBRARY_DIR} NO_DEFAULT_PATH)
include(CMakeDependentOption)
cmake_dependent_option(TILE_BUILD_CC "Build tile-cc, which needs Clang's library and headers" ON
  "TILE_CLANG_LIBRARY;EXISTS ${LLVM_INCLUDE_DIR}/clang/AST/AST.h;NOT SKBUILD" OFF)

add_compile_options(-Wall -Wextra -Wno-unused-parameter
                    -ffunction-sections -fdata-sections)

if(TILE_SANITIZE)
  include(cmake/Sanitizers.cmake)
endif()
include(cmake/MLIRLinkage.cmake)
include(cmake/AddTile.cmake)

add_subdirectory(include/tile)
add_subdirectory(lib)
add_subdirectory(tools)
if(NOT SKBUILD)
  include(cmake/Install.cmake)
  add_subdirectory(benchmarks)
  add_subdirectory(examples)
endif()
if(TILE_BUILD_PYTHON)
  add_subdirectory(python)
endif()
if(TILE_BUILD_TESTS)
  add_subdirectory(test)
endif()
