# Nothing here may use LLVM: these libraries are deployed without the compiler.
add_library(TileLaunchDescription STATIC LaunchDescription.cpp)
target_include_directories(TileLaunchDescription PUBLIC ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(TileLaunchDescription PRIVATE nlohmann_json::nlohmann_json)

add_library(TilePool STATIC Pool.c)
target_include_directories(TilePool PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_compile_options(TilePool PRIVATE -O2)
target_link_libraries(TilePool INTERFACE -pthread)
set_target_properties(TilePool PROPERTIES OUTPUT_NAME tile_pool)

# Each library is complete by itself, and both are made from the same objects.
add_library(TileRuntime STATIC
  Artifact.cpp
  Bundle.cpp
  CApi.cpp
  CpuModule.cpp
  CudaDriver.cpp
  Facts.cpp
  GpuModule.cpp
  Module.cpp
  Threads.cpp
  $<TARGET_OBJECTS:TileLaunchDescription>
  $<TARGET_OBJECTS:TilePool>
)
add_library(TileRuntimeShared SHARED
  $<TARGET_OBJECTS:TileRuntime>
  $<TARGET_OBJECTS:TileLaunchDescription>
  $<TARGET_OBJECTS:TilePool>
)
foreach(library TileRuntime TileRuntimeShared)
  target_include_directories(${library} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  target_link_libraries(${library} PRIVATE -pthread ${CMAKE_DL_LIBS})
  set_target_properties(${library} PROPERTIES OUTPUT_NAME tile_runtime LINKER_LANGUAGE CXX)
endforeach()
# The pool's threads outlive a dlclose.
target_link_options(TileRuntimeShared PRIVATE LINKER:-z,nodelete
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/Exports.map LINKER:--no-undefined)
