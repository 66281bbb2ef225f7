# A check on the compiler, so it shares no code with it, nor with LLVM.
add_library(TileSimulator STATIC
  Clocks.cpp
  Decoder.cpp
  GlobalMemory.cpp
  GridShadow.cpp
  Instructions/Barrier.cpp
  Instructions/Collective.cpp
  Instructions/Copy.cpp
  Instructions/Float.cpp
  Instructions/Integer.cpp
  Instructions/Matrix.cpp
  Instructions/Memory.cpp
  Instructions/Move.cpp
  Instructions/Print.cpp
  Instructions/SpecialRegisters.cpp
  Instructions/TensorMaps.cpp
  Instructions/Wgmma.cpp
  KernelParser.cpp
  Lexer.cpp
  Machine.cpp
  ModuleParser.cpp
  Numbers.cpp
  Program.cpp
  Scheduler.cpp
  Shadow.cpp
  Simulator.cpp
  TensorMap.cpp
  Warp.cpp)
target_include_directories(TileSimulator PUBLIC ${PROJECT_SOURCE_DIR}/include)
# Tests spend their time in here, and its arithmetic must round exactly as written.
target_compile_options(TileSimulator PRIVATE -O2 -ffp-contract=off)
target_precompile_headers(TileSimulator PRIVATE
  <algorithm> <cmath> <deque> <functional> <map> <memory> <optional> <span> <string>
  <unordered_map> <vector>)
target_compile_options(TileSimulator PRIVATE
  "$<$<CXX_COMPILER_ID:Clang>:SHELL:-Xclang -fno-pch-timestamp>")
