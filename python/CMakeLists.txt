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
  native/Nest.cpp
  native/Nodes.cpp
  native/Recursion.cpp
  native/RecursiveCode.cpp
  native/Scalars.cpp
  native/TileIR.cpp
)
add_dependencies(TilePython tile-headers)
# MLIR tells its classes apart by the addresses of symbols, which a shared MLIR has to see.
set_target_properties(TilePython PROPERTIES CXX_VISIBILITY_PRESET default)
# Beside the sources, so that the checkout can be imported as it is.
set(package ${CMAKE_CURRENT_SOURCE_DIR}/tilec)
if(SKBUILD)
  set(package ${CMAKE_CURRENT_BINARY_DIR}/shared)
elseif(TILE_SANITIZE)
  set(package ${CMAKE_CURRENT_BINARY_DIR}/tilec)
endif()
set_target_properties(TilePython PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package})

# The same objects for a wheel. Their LLVM is hidden, as the process may hold another, like Triton's.
add_library(TilePythonStatic MODULE EXCLUDE_FROM_ALL $<TARGET_OBJECTS:TilePython>)
nanobind_extension(TilePythonStatic)
target_link_libraries(TilePythonStatic PRIVATE nanobind-static)
target_link_options(TilePythonStatic PRIVATE -static-libstdc++ -static-libgcc
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/native/Exports.map)
set_target_properties(TilePythonStatic PROPERTIES
  TILE_STATIC_LLVM ON
  BUILD_WITH_INSTALL_RPATH ON
  INSTALL_RPATH "$ORIGIN/lib"
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/static)

foreach(module TilePython TilePythonStatic)
  target_link_libraries(${module} PRIVATE TileFrontend TileTools)
  # The build id tells the disk cache one compiler from another.
  target_link_options(${module} PRIVATE LINKER:--build-id=sha1 LINKER:--gc-sections)
  set_target_properties(${module} PROPERTIES OUTPUT_NAME _native)
endforeach()

# Python cannot import such a module without preloading the sanitizers.
if(TILE_SANITIZE)
  return()
endif()

nanobind_add_stub(TilePythonStub
  MODULE _native OUTPUT ${package}/_native.pyi PYTHON_PATH ${package} DEPENDS TilePython)

# What a wheel holds beside the Python sources.
set(component COMPONENT python EXCLUDE_FROM_ALL)
install(TARGETS TilePythonStatic DESTINATION tilec ${component})
install(FILES ${package}/_native.pyi DESTINATION tilec ${component})
install(TARGETS TileRuntimeShared TilePool DESTINATION tilec/lib ${component})
install(FILES ${PROJECT_SOURCE_DIR}/include/tile-c/Runtime.h
        DESTINATION tilec/include/tile-c ${component})
install(FILES ${PROJECT_SOURCE_DIR}/include/tile/Runtime/Status.h
        DESTINATION tilec/include/tile/Runtime ${component})
if(TILE_OPENMP_LIBRARY)
  file(REAL_PATH ${TILE_OPENMP_LIBRARY} openmp)
  install(FILES ${openmp} DESTINATION tilec/lib RENAME libomp.so.5 ${component})
endif()
