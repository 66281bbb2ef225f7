// RUN: tile-opt %s --tilegpu-select-dots=arch=sm_75 --tilegpu-shrink-buffers=arch=sm_75 --canonicalize \
// RUN:   --verify-diagnostics | FileCheck %s
// RUN: tile-opt %s --tilegpu-select-dots --tilegpu-shrink-buffers | FileCheck %s --check-prefix=LARGE

!view = !tile.view<?x?xf32>

// LARGE: tilegpu.fma {{.*}} !tilegpu.buffer<64x160xf32>, !tilegpu.buffer<160x64xf32>

// What may have been overwritten since is sliced; the rest is loaded in parts.
// CHECK-LABEL: @cut_along_k
// CHECK-COUNT-2: tile.slice {{.*}} -> tensor<64x64xf32>
// CHECK:      tile.slice {{.*}}[0, 128] {{.*}} -> tensor<64x32xf32>
// CHECK:      tile.load {{.*}} -> tensor<32x64xf32>
// CHECK:      tilegpu.fma {{.*}} !tilegpu.buffer<64x32xf32>, !tilegpu.buffer<32x64xf32>
// CHECK-NEXT: tile.store
tile.kernel @cut_along_k(%v: !view, %w: !view {tile.facts = #tile.facts<noalias = true>}, %i: index) {
  %a = tile.load %v[%i, %i] : !view -> tensor<64x160xf32>
  %b = tile.load %w[%i, %i] : !view -> tensor<160x64xf32>
  %zero = arith.constant dense<0.0> : tensor<64x64xf32>
  // expected-remark @+1 {{not using whole operands in @cut_along_k: they do not fit in the shared memory of sm_75}}
  %c = tile.dot %a, %b, %zero : tensor<64x160xf32>, tensor<160x64xf32> -> tensor<64x64xf32>
  tile.store %c, %v[%i, %i] : tensor<64x64xf32>, !view
  tile.return
}
