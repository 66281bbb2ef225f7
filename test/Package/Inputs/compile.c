// Compiles and runs a kernel so many times on each of so many threads.

#include "tile-c/Compiler.h"
#include "tile-c/Runtime.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *program =
    "tile.kernel @set(%%out: !tile.view<1xi32>) {\n"
    "  %%c0 = arith.constant 0 : index\n"
    "  %%value = arith.constant dense<%d> : tensor<1xi32>\n"
    "  tile.store %%value, %%out[%%c0] : tensor<1xi32>, !tile.view<1xi32>\n"
    "  tile.return\n"
    "}\n";

static int cycles;

static void print(const TileMessage *message, void *prefix) {
  printf("%s %d %s:%u:%u: %s\n", (char *)prefix, message->severity,
         message->file ? message->file : "-", message->line, message->column,
         message->text);
}

static int runs(TileArtifact *artifact, int expected) {
  int32_t out = -1;
  int64_t grid[] = {1, 1, 1}, slots[] = {(intptr_t)&out, 1, 1};
  TileModule *module;
  const TileKernel *kernel;
  int failed = tileModuleLoadSymbols(tileArtifactLookup, artifact, &module) ||
               tileModuleGetKernel(module, NULL, &kernel) ||
               tileLaunch(kernel, grid, slots, 3, NULL);
  tileModuleUnload(module);
  return !failed && out == expected;
}

static void *work(void *number) {
  for (int cycle = 0; cycle < cycles; ++cycle) {
    int value = 100000 * (int)(intptr_t)number + cycle;
    int forGpu = ((intptr_t)number + cycle) % 2;
    char text[512], digits[16];
    TileSource source = {"set.mlir", text, sprintf(text, program, value)};
    const char *options[] = {forGpu ? "target=sm_90a" : "target=cpu", NULL};
    TileArtifact *artifact;
    sprintf(digits, "%d;", value);
    if (tileCompile(&source, 1, options, NULL, NULL, &artifact) ||
        !(forGpu ? strstr(tileArtifactGetData(artifact), digits) != NULL
                 : runs(artifact, value)))
      exit(1);
    tileArtifactDestroy(artifact);
  }
  return NULL;
}

static void reject(const char *text, const char *option) {
  TileSource source = {"bad.mlir", text, text ? strlen(text) : 0};
  const char *options[] = {option, NULL};
  TileArtifact *artifact;
  if (tileCompile(&source, 1, options, print, "message", &artifact) !=
          TILE_ERROR_INVALID_ARGUMENT ||
      artifact)
    exit(1);
}

int main(int argc, char **argv) {
  pthread_t threads[8];
  int count = atoi(argv[1]);
  cycles = atoi(argv[2]);
  for (intptr_t i = 0; i < count; ++i)
    pthread_create(&threads[i], NULL, work, (void *)i);
  for (int i = 0; i < count; ++i)
    pthread_join(threads[i], NULL);

  char brackets[100000] = {0};
  memset(brackets, '[', sizeof(brackets) - 1);
  const char *empty = "tile.kernel @empty() { tile.return }";
  reject("\n  tile.nothing", NULL);
  reject(brackets, NULL);
  reject("ML\xefR", NULL);
  reject(NULL, NULL);
  reject(empty, "target=sm_1");
  reject(empty, "emit=exe");
  reject(empty, "fast");
}
