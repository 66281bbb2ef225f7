// Runs a kernel under an emulator, where there is neither tile-run nor libomp.
//
//   aarch64 LIBRARY MEMORY VARIANTS X Y Z SLOT...
//
// MEMORY is a file with all the arrays, and is rewritten on success. VARIANTS
// are symbols, between commas. A slot is a number, or @ and an offset in
// MEMORY.

#include <dlfcn.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { Threads = 3, Alignment = 64, Rejected = 1 };

typedef int32_t (*Variant)(const int64_t *slots, const int64_t *grid);

static void (*regionBody)(int32_t *, int32_t *, void *);
static void *regionCaptures;
static _Thread_local int32_t threadNumber;

static void *runShare(void *number) {
  threadNumber = *(int32_t *)number;
  regionBody(number, number, regionCaptures);
  return NULL;
}

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
int32_t omp_get_max_threads(void) { return Threads; }
int32_t __kmpc_global_thread_num(void *place) { return threadNumber; }
void __kmpc_for_static_fini(void *place, int32_t thread) {}

void __kmpc_fork_call(void *place, int32_t count,
                      void (*body)(int32_t *, int32_t *, void *), ...) {
  va_list arguments;
  va_start(arguments, body);
  regionBody = body;
  regionCaptures = count ? va_arg(arguments, void *) : NULL;
  va_end(arguments);
  pthread_t team[Threads];
  int32_t numbers[Threads];
  for (int32_t i = 0; i < Threads; ++i) {
    numbers[i] = i;
    if (pthread_create(&team[i], NULL, runShare, &numbers[i]))
      abort();
  }
  for (int32_t i = 0; i < Threads; ++i)
    pthread_join(team[i], NULL);
}

void __kmpc_for_static_init_8u(void *place, int32_t thread, int32_t schedule,
                               int32_t *isLast, uint64_t *lower,
                               uint64_t *upper, int64_t *stride, int64_t step,
                               int64_t chunk) {
  uint64_t first = *lower, count = *upper - first + 1;
  *lower = first + (count * threadNumber + Threads - 1) / Threads;
  *upper = first + (count * (threadNumber + 1) + Threads - 1) / Threads - 1;
  *isLast = *lower <= *upper && *upper == first + count - 1;
  *stride = (int64_t)count;
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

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
