// RUN: tile-opt %s --tile-flatten-views --tile-expand-thin-dots | FileCheck %s

#rows = #tile.facts<unit_stride = 1>
!view = !tile.view<?x?xbf16>

// CHECK-LABEL: @thin
// CHECK:      arith.mulf {{.*}} : tensor<16x2x256xf32>
// CHECK-NEXT: tile.reduce
// CHECK:      arith.addf {{.*}} : tensor<2x16xf32>
// CHECK:      tile.dot {{.*}} -> tensor<16x16xf32>
// CHECK:      tile.dot {{.*}} -> tensor<2x16xf32>
tile.kernel @thin(%v: !view {tile.facts = #rows}, %i: index) {
  %few = arith.constant dense<1.0> : tensor<2x16xf32>
  %many = arith.constant dense<1.0> : tensor<16x16xf32>
  %x = tile.load %v[%i, %i] : !view -> tensor<2x256xbf16>
  %w = tile.load %v[%i, %i] : !view -> tensor<16x256xbf16>
  %columns = tile.permute %w [1, 0] : tensor<16x256xbf16> -> tensor<256x16xbf16>
  %thin = tile.dot %x, %columns, %few : tensor<2x256xbf16>, tensor<256x16xbf16> -> tensor<2x16xf32>
  %wide = tile.dot %w, %columns, %many : tensor<16x256xbf16>, tensor<256x16xbf16> -> tensor<16x16xf32>
  %rows = tile.load %v[%i, %i] : !view -> tensor<256x16xbf16>
  %across = tile.dot %x, %rows, %few : tensor<2x256xbf16>, tensor<256x16xbf16> -> tensor<2x16xf32>
  tile.return
}
