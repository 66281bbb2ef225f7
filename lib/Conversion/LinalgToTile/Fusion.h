//===- Fusion.h - Computing one tile of a tensor ----------------*- C++ -*-===//

#ifndef TILE_LIB_CONVERSION_LINALGTOTILE_FUSION_H
#define TILE_LIB_CONVERSION_LINALGTOTILE_FUSION_H

#include "Payloads.h"

namespace mlir::tile::from_linalg {

/// Computes tiles of tensors from the kernel's views, which the tensors that
/// were arguments are casts of. The operations on whole tensors are left
/// unused.
class Fuser {
public:
  Fuser(ImplicitLocOpBuilder &builder, int64_t productDepth)
      : builder(builder), productDepth(productDepth) {}

  /// Elements past the tensor's edge are unspecified.
  Value getTile(Value tensor, ArrayRef<OpFoldResult> offsets,
                ArrayRef<int64_t> shape);

private:
  struct KnownTile {
    Value tensor;
    SmallVector<OpFoldResult> offsets;
    Value tile;
  };

  Value computeResult(linalg::LinalgOp op, unsigned result,
                      ArrayRef<OpFoldResult> offsets, ArrayRef<int64_t> shape);
  /// Fills in the operands of `step` that it lacks.
  void fetchOperands(Step &step, ArrayRef<OpFoldResult> offsets);

  ImplicitLocOpBuilder &builder;
  int64_t productDepth;
  SmallVector<KnownTile> known;
};

} // namespace mlir::tile::from_linalg

#endif // TILE_LIB_CONVERSION_LINALGTOTILE_FUSION_H
