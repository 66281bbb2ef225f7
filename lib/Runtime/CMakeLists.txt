# Nothing here may use LLVM: these libraries are deployed without the compiler.
add_library(TileLaunchDescription STATIC LaunchDescription.cpp)
target_include_directories(TileLaunchDescription PUBLIC ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(TileLaunchDescription PRIVATE nlohmann_json::nlohmann_json)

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
)
add_library(TileRuntimeShared SHARED
  $<TARGET_OBJECTS:TileRuntime>
  $<TARGET_OBJECTS:TileLaunchDescription>
)
foreach(library TileRuntime TileRuntimeShared)
  target_include_directories(${library} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  target_link_libraries(${library} PRIVATE -pthread ${CMAKE_DL_LIBS})
  set_target_properties(${library} PROPERTIES OUTPUT_NAME tile_runtime LINKER_LANGUAGE CXX)
endforeach()
target_link_options(TileRuntimeShared PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/Exports.map LINKER:--no-undefined)
