# tile_add_kernels(<name> [SHARED] SOURCES <file>... [TARGETS <target>...] [TRIPLE <triple>]
#                  [OMP_RUNTIME <name or file>] [DEPENDS <file>...])
#
# A library <name> that holds the kernels of all the sources as one bundle. What links to it gets
# the header <name>.h and Tile::Runtime. A source is a tile program, or else a Python or C++
# program that exports its kernels to the .mlir file that its one argument names. DEPENDS lists
# what such a Python program imports.
function(tile_add_kernels name)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "SHARED" "TRIPLE;OMP_RUNTIME" "SOURCES;TARGETS;DEPENDS")
  if(ARG_UNPARSED_ARGUMENTS OR NOT ARG_SOURCES)
    message(FATAL_ERROR "expected tile_add_kernels(<name> [SHARED] SOURCES <file>... "
                        "[TARGETS <target>...] [TRIPLE <triple>] [OMP_RUNTIME <name or file>] "
                        "[DEPENDS <file>...])")
  endif()
  if(NOT ARG_TARGETS)
    set(ARG_TARGETS sm_90a sm_80 sm_75 cpu)
  endif()
  list(JOIN ARG_TARGETS "," targets)
  set(flags --name=${name} --target=${targets})
  if(ARG_TRIPLE)
    list(APPEND flags --triple=${ARG_TRIPLE})
  endif()
  set(rules)
  if(ARG_OMP_RUNTIME MATCHES "[./]")
    get_filename_component(rules ${ARG_OMP_RUNTIME} ABSOLUTE)
    list(APPEND flags --omp-runtime=${rules})
  elseif(ARG_OMP_RUNTIME)
    list(APPEND flags --omp-runtime=${ARG_OMP_RUNTIME})
  endif()
  set(folder ${CMAKE_CURRENT_BINARY_DIR}/${name}.kernels)
  file(MAKE_DIRECTORY ${folder})

  set(programs)
  foreach(source IN LISTS ARG_SOURCES)
    get_filename_component(source ${source} ABSOLUTE)
    list(LENGTH programs number)
    set(program ${folder}/${number}.mlir)
    if(source MATCHES "\\.py$")
      find_package(Python 3.10 REQUIRED COMPONENTS Interpreter)
      add_custom_command(OUTPUT ${program} DEPENDS ${source} ${ARG_DEPENDS}
                         COMMAND Python::Interpreter ${source} ${program} VERBATIM)
    elseif(source MATCHES "\\.(cc|cpp|cxx)$")
      set(exporter ${name}-export-${number})
      add_executable(${exporter} EXCLUDE_FROM_ALL ${source})
      target_link_libraries(${exporter} PRIVATE Tile::Language)
      add_custom_command(OUTPUT ${program} DEPENDS ${exporter}
                         COMMAND ${exporter} ${program} VERBATIM)
    else()
      set(program ${source})
    endif()
    list(APPEND programs ${program})
  endforeach()

  set(object ${folder}/${name}.o)
  set(header ${folder}/${name}.h)
  add_custom_command(OUTPUT ${object} ${header} DEPENDS ${programs} ${rules} Tile::tile-translate
    COMMAND Tile::tile-translate ${programs} ${flags} --emit=bundle -o ${object}
    COMMAND Tile::tile-translate ${programs} ${flags} --emit=bundle-header -o ${header}
    COMMENT "Compiling the kernels of ${name} for ${targets}" VERBATIM)

  if(ARG_SHARED)
    add_library(${name} SHARED ${object} ${header})
  else()
    add_library(${name} STATIC ${object} ${header})
  endif()
  if(CMAKE_C_COMPILER_LOADED)
    set_target_properties(${name} PROPERTIES LINKER_LANGUAGE C)
  else()
    set_target_properties(${name} PROPERTIES LINKER_LANGUAGE CXX)
  endif()
  target_include_directories(${name} INTERFACE $<BUILD_INTERFACE:${folder}>)
  target_link_libraries(${name} INTERFACE Tile::Runtime)
  if(ARG_OMP_RUNTIME STREQUAL "libgomp")
    target_link_libraries(${name} PUBLIC -l:libgomp.so.1)
  endif()
endfunction()
