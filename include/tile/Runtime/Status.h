//===- Status.h - Outcomes of loading and launching ---------------*- C -*-===//

#ifndef TILE_RUNTIME_STATUS_H
#define TILE_RUNTIME_STATUS_H

/// What the runtime's functions and a CPU object's entry points return.
// NOLINTNEXTLINE(modernize-use-using): this header is C.
typedef enum TileStatus {
  TILE_SUCCESS = 0,
  /// An argument or the grid is not what the kernel takes, or breaks a fact.
  TILE_ERROR_INVALID_ARGUMENT = 1,
  /// The file or image is not something that the compiler emitted.
  TILE_ERROR_INVALID_ARTIFACT = 2,
  /// The machine cannot run this code: no driver, or another CPU or GPU.
  TILE_ERROR_UNSUPPORTED_MACHINE = 3,
  TILE_ERROR_OUT_OF_MEMORY = 4,
  /// The device or its driver reported a failure.
  TILE_ERROR_DEVICE = 5,
} TileStatus;

#endif // TILE_RUNTIME_STATUS_H
