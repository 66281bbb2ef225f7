# Nothing here may use LLVM: these libraries are deployed without the compiler.
add_library(TileLaunchDescription STATIC LaunchDescription.cpp)
target_include_directories(TileLaunchDescription PUBLIC ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(TileLaunchDescription PRIVATE nlohmann_json::nlohmann_json)
