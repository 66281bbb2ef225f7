# Writes INPUT, which is LLVM IR or MLIR, to OUTPUT as a string literal of MLIR. What describes the
# machine that clang compiled for is left out.
file(READ ${INPUT} text)
if(INPUT MATCHES "\\.ll$")
  string(REGEX REPLACE "\ntarget [^\n]*" "" text "${text}")
  file(WRITE ${OUTPUT}.ll "${text}")
  execute_process(COMMAND ${TRANSLATE} --import-llvm ${OUTPUT}.ll
                  OUTPUT_VARIABLE text COMMAND_ERROR_IS_FATAL ANY)
  file(REMOVE ${OUTPUT}.ll)
  string(REGEX REPLACE "module attributes [^\n]*" "module {" text "${text}")
endif()
file(WRITE ${OUTPUT} "R\"mlir(${text})mlir\"\n")
