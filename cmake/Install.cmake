# The package that find_package(Tile) finds. Nothing in it names its own place.
include(CMakePackageConfigHelpers)

set(tools tile-lsp-server tile-machine tile-opt tile-run tile-translate)
if(TILE_BUILD_CC)
  list(APPEND tools tile-cc)
endif()
set_target_properties(TileShared PROPERTIES EXPORT_NAME Compiler)
set_target_properties(TileRuntimeShared PROPERTIES EXPORT_NAME Runtime)
set_target_properties(TileRuntime PROPERTIES EXPORT_NAME RuntimeStatic)
set_target_properties(TilePool PROPERTIES EXPORT_NAME Pool)
set_target_properties(TileShared ${tools} PROPERTIES INSTALL_RPATH ${LLVM_LIBRARY_DIR})

# The same names serve within this build.
add_library(Tile::Runtime ALIAS TileRuntimeShared)
add_executable(Tile::tile-translate ALIAS tile-translate)
include(${CMAKE_CURRENT_LIST_DIR}/TileAddKernels.cmake)

install(TARGETS TileShared TileRuntimeShared TileRuntime TilePool ${tools}
        EXPORT TileTargets
        RUNTIME DESTINATION bin
        LIBRARY DESTINATION lib
        ARCHIVE DESTINATION lib
        INCLUDES DESTINATION include)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/ ${PROJECT_BINARY_DIR}/include/
        DESTINATION include
        FILES_MATCHING PATTERN *.h PATTERN *.h.inc PATTERN *.td
        PATTERN CMakeFiles EXCLUDE PATTERN Tools EXCLUDE PATTERN C.h EXCLUDE)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/runtimes DESTINATION share/tilec)
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE DESTINATION share/doc/tilec)

set(package lib/cmake/Tile)
configure_file(${CMAKE_CURRENT_LIST_DIR}/TileConfig.cmake.in package/TileConfig.cmake @ONLY)
write_basic_package_version_file(package/TileConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(EXPORT TileTargets NAMESPACE Tile:: DESTINATION ${package})
install(FILES ${PROJECT_BINARY_DIR}/package/TileConfig.cmake
              ${PROJECT_BINARY_DIR}/package/TileConfigVersion.cmake
              ${CMAKE_CURRENT_LIST_DIR}/TileAddKernels.cmake
        DESTINATION ${package})
