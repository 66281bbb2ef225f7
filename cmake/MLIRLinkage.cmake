# TileMLIR brings in MLIR and LLVM. An executable gets the shared libraries, which link in a
# fraction of a second, unless it sets the property TILE_STATIC_LLVM; so one set of objects serves
# both the development tools and the self-contained ones.
add_library(TileMLIR INTERFACE)
target_include_directories(TileMLIR SYSTEM INTERFACE
  ${MLIR_INCLUDE_DIRS} ${LLVM_INCLUDE_DIRS} ${PROJECT_BINARY_DIR}/include)
target_include_directories(TileMLIR INTERFACE ${PROJECT_SOURCE_DIR}/include)

# Debian's imported targets all name the shared libLLVM, so the archives are listed directly. The
# linker takes only the members that are used.
file(GLOB archives ${LLVM_LIBRARY_DIR}/libMLIR*.a ${LLVM_LIBRARY_DIR}/libLLVM*.a)
list(FILTER archives EXCLUDE REGEX "Test|TableGen|Tblgen|TblGen|CAPI")
list(JOIN archives "\n" archives)
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/llvm-archives.rsp
     CONTENT "--start-group\n${archives}\n--end-group\n")

set(is_static $<BOOL:$<TARGET_PROPERTY:TILE_STATIC_LLVM>>)
target_link_libraries(TileMLIR INTERFACE
  $<$<NOT:${is_static}>:MLIR>
  $<$<NOT:${is_static}>:LLVM>
  "$<${is_static}:-Wl$<COMMA>@${PROJECT_BINARY_DIR}/llvm-archives.rsp>"
  $<${is_static}:-l:libz.a>
  $<${is_static}:-l:libzstd.a>)
