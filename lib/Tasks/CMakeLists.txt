# The library goes from C through LLVM IR to MLIR, whose text is compiled into TileTasks.
find_program(TILE_CLANG clang HINTS ${LLVM_TOOLS_BINARY_DIR} NO_DEFAULT_PATH REQUIRED)
find_program(TILE_MLIR_TRANSLATE mlir-translate HINTS ${LLVM_TOOLS_BINARY_DIR} NO_DEFAULT_PATH
             REQUIRED)

# Nothing in the CPU's IR is peculiar to x86, so it serves every 64-bit processor.
set(Cpu_flags --target=x86_64-linux -fno-asynchronous-unwind-tables)
set(Gpu_flags --target=nvptx64-nvidia-cuda -march=sm_75 -fconvergent-functions)

set(parts)
foreach(source Cpu/DomainGates.c Cpu/Phases.c Cpu/Recursion.c Cpu/Spawning.c Cpu/Team.mlir
               Gpu/Barrier.c Gpu/DeviceGate.c Gpu/Native.c Gpu/Queue.c Gpu/Warps.c)
  cmake_path(GET source STEM name)
  cmake_path(GET source PARENT_PATH target)
  set(source ${CMAKE_CURRENT_SOURCE_DIR}/Library/${source})
  if(source MATCHES "\\.c$")
    add_custom_command(OUTPUT ${name}.ll
      COMMAND ${TILE_CLANG} ${${target}_flags} -std=c17 -O2 -ffreestanding -fno-strict-aliasing
              -fno-unroll-loops -fno-vectorize -fno-slp-vectorize -Wall -Wextra
              -Wno-unused-parameter -I${PROJECT_SOURCE_DIR}/include
              -MD -MF ${name}.d -S -emit-llvm ${source} -o ${name}.ll
      DEPENDS ${source} DEPFILE ${name}.d)
    set(source ${CMAKE_CURRENT_BINARY_DIR}/${name}.ll)
  endif()
  set(part ${PROJECT_BINARY_DIR}/include/tile/Tasks/${name}.inc)
  add_custom_command(OUTPUT ${part}
    COMMAND ${CMAKE_COMMAND} -DINPUT=${source} -DOUTPUT=${part} -DTRANSLATE=${TILE_MLIR_TRANSLATE}
            -P ${CMAKE_CURRENT_SOURCE_DIR}/Embed.cmake
    DEPENDS ${source} Embed.cmake)
  list(APPEND parts ${part})
endforeach()
# The headers of recursive programs repeat this one.
set(source ${PROJECT_SOURCE_DIR}/include/tile/Tasks/Call.h)
set(part ${PROJECT_BINARY_DIR}/include/tile/Tasks/Call.inc)
add_custom_command(OUTPUT ${part}
  COMMAND ${CMAKE_COMMAND} -DINPUT=${source} -DOUTPUT=${part}
          -P ${CMAKE_CURRENT_SOURCE_DIR}/Embed.cmake
  DEPENDS ${source} Embed.cmake)
list(APPEND parts ${part})
add_custom_target(tile-task-library DEPENDS ${parts})
add_dependencies(tile-headers tile-task-library)

# These are never built. They tell clang-tidy how the library is compiled.
foreach(target Cpu Gpu)
  file(GLOB sources Library/${target}/*.c)
  add_library(Tile${target}TaskSources OBJECT EXCLUDE_FROM_ALL ${sources})
  target_compile_options(Tile${target}TaskSources PRIVATE ${${target}_flags} -ffreestanding)
  target_include_directories(Tile${target}TaskSources PRIVATE ${PROJECT_SOURCE_DIR}/include)
endforeach()

add_tile_library(TileTasks Library.cpp)
