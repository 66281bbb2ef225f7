find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(TilePython NOMINSIZE NB_SUPPRESS_WARNINGS
  native/Arrays.cpp
  native/Call.cpp
  native/Compilation.cpp
  native/Copies.cpp
  native/ElementTypes.cpp
  native/Errors.cpp
  native/Executable.cpp
  native/Frontend.cpp
  native/Guards.cpp
  native/Launch.cpp
  native/Module.cpp
  native/Scalars.cpp
)
target_link_libraries(TilePython PRIVATE TileFrontend TileTools)
add_dependencies(TilePython tile-headers)
# The build id tells the disk cache one compiler from another.
target_link_options(TilePython PRIVATE LINKER:--build-id=sha1 LINKER:--gc-sections)
# MLIR tells its classes apart by the addresses of symbols, which a shared MLIR has to see.
set_target_properties(TilePython PROPERTIES OUTPUT_NAME _native CXX_VISIBILITY_PRESET default)

if(SKBUILD)
  # The process may hold another LLVM, such as Triton's, which must not meet ours.
  set(package ${CMAKE_CURRENT_BINARY_DIR}/tilec)
  target_link_options(TilePython PRIVATE -static-libstdc++ -static-libgcc
    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/native/Exports.map)
  set_target_properties(TilePython PROPERTIES
    TILE_STATIC_LLVM ON BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH "$ORIGIN/lib")
else()
  # Beside the sources, so that the checkout can be imported as it is.
  set(package ${CMAKE_CURRENT_SOURCE_DIR}/tilec)
endif()
set_target_properties(TilePython PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package})

nanobind_add_stub(TilePythonStub
  MODULE _native OUTPUT ${package}/_native.pyi PYTHON_PATH ${package} DEPENDS TilePython)

set(component COMPONENT python EXCLUDE_FROM_ALL)
install(TARGETS TilePython DESTINATION tilec ${component})
install(FILES ${package}/_native.pyi DESTINATION tilec ${component})
install(TARGETS TileRuntimeShared DESTINATION tilec/lib ${component})
install(FILES ${PROJECT_SOURCE_DIR}/include/tile-c/Runtime.h
        DESTINATION tilec/include/tile-c ${component})
install(FILES ${PROJECT_SOURCE_DIR}/include/tile/Runtime/Status.h
        DESTINATION tilec/include/tile/Runtime ${component})
if(TILE_OPENMP_LIBRARY)
  file(REAL_PATH ${TILE_OPENMP_LIBRARY} openmp)
  install(FILES ${openmp} DESTINATION tilec/lib ${component})
endif()
