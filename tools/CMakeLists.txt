set(tools tile-iras tile-lsp-server tile-machine tile-opt tile-run tile-translate)
foreach(tool ${tools})
  add_executable(${tool} ${tool}/main.cpp)
  target_link_libraries(${tool} PRIVATE TileTools)
endforeach()

if(TILE_BUILD_CC)
  add_executable(tile-cc tile-cc/main.cpp)
  target_link_libraries(tile-cc PRIVATE TileCC)
  add_dependencies(tile-cc TilePool)
endif()

# The other tools with LLVM linked in. libc stays shared, to open the NVIDIA driver.
add_executable(tilec tilec/main.cpp)
target_link_libraries(tilec PRIVATE TileTools)
target_link_options(tilec PRIVATE -static-libstdc++ -static-libgcc LINKER:--gc-sections
  LINKER:--export-dynamic-symbol=__jit_debug_*)
set_target_properties(tilec PROPERTIES
  TILE_STATIC_LLVM ON
  BUILD_WITH_INSTALL_RPATH ON
  INSTALL_RPATH "$ORIGIN/../lib")

# What `./dev.sh static` packs.
set(component COMPONENT static EXCLUDE_FROM_ALL)
install(TARGETS tilec DESTINATION bin ${component})
foreach(tool ${tools})
  file(CREATE_LINK tilec ${CMAKE_CURRENT_BINARY_DIR}/${tool} SYMBOLIC)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${tool} DESTINATION bin ${component})
endforeach()
install(TARGETS TileRuntimeShared TilePool DESTINATION lib ${component})
install(FILES ${PROJECT_SOURCE_DIR}/include/tile-c/Runtime.h DESTINATION include/tile-c ${component})
install(FILES ${PROJECT_SOURCE_DIR}/include/tile/Runtime/Status.h
        DESTINATION include/tile/Runtime ${component})
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE DESTINATION . ${component})

# The tools run without libomp, but a CPU object cannot be linked into a program without it.
find_library(TILE_OPENMP_LIBRARY omp HINTS ${LLVM_LIBRARY_DIR})
if(TILE_OPENMP_LIBRARY)
  file(REAL_PATH ${TILE_OPENMP_LIBRARY} openmp)
  install(FILES ${openmp} DESTINATION lib ${component})
endif()
