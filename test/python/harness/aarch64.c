// Runs a kernel under an emulator, where there is no tile-run.
//
//   aarch64 LIBRARY MEMORY VARIANTS X Y Z SLOT...
//
// MEMORY is a file with all the arrays, and is rewritten on success. VARIANTS
// are symbols, between commas. A slot is a number, or @ and an offset in
// MEMORY.

#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { Alignment = 64, Rejected = 1 };

typedef int32_t (*Variant)(const int64_t *slots, const int64_t *grid);

int main(int argc, char **argv) {
  void *library = dlopen(argv[1], RTLD_NOW);
  FILE *file = library ? fopen(argv[2], "r+b") : NULL;
  if (!file || fseek(file, 0, SEEK_END))
    abort();
  size_t bytes = ftell(file);
  char *memory = aligned_alloc(Alignment, (bytes / Alignment + 1) * Alignment);
  if (fseek(file, 0, SEEK_SET) || fread(memory, 1, bytes, file) != bytes)
    abort();

  int64_t numbers[argc];
  for (int i = 4; i < argc; ++i)
    numbers[i] = argv[i][0] == '@'
                     ? (intptr_t)memory + strtoll(argv[i] + 1, NULL, 10)
                     : strtoll(argv[i], NULL, 10);
  int32_t status = Rejected;
  for (char *name = strtok(argv[3], ","); name && status == Rejected;
       name = strtok(NULL, ","))
    status = ((Variant)dlsym(library, name))(numbers + 7, numbers + 4);

  if (status) {
    const char **report =
        (const char **)dlsym(library, "tile_failed_assertion");
    fprintf(stderr, "error: status %d: %s\n", status,
            report && *report ? *report : "");
  } else if (fseek(file, 0, SEEK_SET) ||
             fwrite(memory, 1, bytes, file) != bytes) {
    abort();
  }
  free(memory);
  return fclose(file) || status;
}
