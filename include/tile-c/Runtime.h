//===- Runtime.h - Load and launch compiled kernels ---------------*- C -*-===//
//
// Any function may be called from any thread, and a kernel may be launched from
// several at once. A module must not be in use when it is unloaded.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_C_RUNTIME_H
#define TILE_C_RUNTIME_H

#include "tile/Runtime/Status.h"

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/// One artifact of the compiler.
typedef struct TileModule TileModule;
/// A kernel in a module, with all its variants. It lives as long as the module.
typedef struct TileKernel TileKernel;

/// Why this thread's latest failed call failed. Valid until its next failure.
const char *tileGetLastError(void);

/// Loads PTX, a cubin, or a shared library that a CPU object is linked into.
TileStatus tileModuleLoadFile(const char *path, TileModule **module);

/// Loads PTX or a cubin from memory, which is copied.
TileStatus tileModuleLoadImage(const void *image, size_t size,
                               TileModule **module);

/// Returns the address of the symbol `name`, or null.
typedef void *(*TileSymbolLookup)(const char *name, void *userData);

/// Wraps a CPU object that is already in this process, and must stay there.
/// `lookup` is not called after this returns.
TileStatus tileModuleLoadSymbols(TileSymbolLookup lookup, void *userData,
                                 TileModule **module);

/// Code for several CPUs and GPUs, linked into this process. Its generated
/// header declares it.
typedef struct TileBundle TileBundle;

typedef enum TileDevice { TILE_DEVICE_CPU, TILE_DEVICE_GPU } TileDevice;

/// Loads the best code in `bundle` that this CPU, or the current GPU, can run.
TileStatus tileModuleLoadBundle(const TileBundle *bundle, TileDevice device,
                                TileModule **module);

/// What the module's code is for, such as "sm_80", "cpu" or, from a bundle,
/// "cpu:x86-64-v3".
const char *tileModuleGetTarget(const TileModule *module);

/// Does nothing if `module` is null.
void tileModuleUnload(TileModule *module);

/// The module's target, kernels and parameters, as JSON.
const char *tileModuleGetDescription(const TileModule *module);

/// `name` may be null if the module holds only one kernel.
TileStatus tileModuleGetKernel(TileModule *module, const char *name,
                               const TileKernel **kernel);

/// Runs `kernel` once for each point of `grid`.
///
/// A number or pointer takes one slot. A view of rank n takes 1 + 2n: its base
/// address, extents, and strides in elements. Integers are sign-extended,
/// except that i1 is 0 or 1; a float's bits lie at the low end.
///
/// A CPU kernel has finished when this returns, and ignores `stream`. A GPU
/// kernel is queued on `stream`, a CUstream or null, in the thread's current
/// CUDA context. With none current, device 0's primary context is made so.
TileStatus tileLaunch(const TileKernel *kernel, const int64_t grid[3],
                      const int64_t *slots, size_t numSlots, void *stream);

/// Waits for the work queued on a GPU stream, and reports any fault in it.
TileStatus tileSynchronize(void *stream);

/// Writes the current GPU's architecture, such as "sm_90a", to `name`.
TileStatus tileGetGpuArchitecture(char *name, size_t size);

#ifdef __cplusplus
} // extern "C"
#endif

#endif // TILE_C_RUNTIME_H
