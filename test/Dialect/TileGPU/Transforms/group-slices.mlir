// RUN: tile-opt %s --tile-flatten-views --tilegpu-group-slices --tilegpu-assign-layouts \
// RUN:   --tilegpu-allocate-shared --mlir-print-local-scope \
// RUN:   | FileCheck %s --implicit-check-not=convert_layout --implicit-check-not=scratch_bytes

// Each thread holds a block of 4 by 4, and the slices share one exchange.
// CHECK-LABEL: @neighbours
// CHECK:      tilegpu.slices %{{.*}} [0, 1, 2, 1] {{.*}}scratch_bytes
// CHECK-SAME: -> tensor<14x126xf32, #tilegpu.layout<lanes = [32: d1 * 4], warps = [4: d0 * 4]>>
tile.kernel @neighbours(%v: !tile.view<?x?xf32>, %i: index) attributes {tilegpu.warps = 4} {
  %t = tile.load %v[%i, %i] : !tile.view<?x?xf32> -> tensor<16x128xf32>
  %up = tile.slice %t[0, 1] : tensor<16x128xf32> -> tensor<14x126xf32>
  %down = tile.slice %t[2, 1] : tensor<16x128xf32> -> tensor<14x126xf32>
  %sum = arith.addf %up, %down : tensor<14x126xf32>
  tile.store %sum, %v[%i, %i] : tensor<14x126xf32>, !tile.view<?x?xf32>
  tile.return
}

// A butterfly's terms are loaded by the thread that combines them.
// CHECK-LABEL: @butterfly
// CHECK: tile.load {{.*}} #tilegpu.layout<lanes = [32: d1 * 1], warps = [4: d1 * 32]>>
tile.kernel @butterfly(%v: !tile.view<?x?xf32> {tile.facts = #tile.facts<align = 16, unit_stride = 1, stride_align = 16>})
    attributes {tilegpu.warps = 4} {
  %i = arith.constant 0 : index
  %t = tile.load %v[%i, %i] : !tile.view<?x?xf32> -> tensor<2x128xf32>
  %x = tile.slice %t[0, 0] : tensor<2x128xf32> -> tensor<1x128xf32>
  %y = tile.slice %t[1, 0] : tensor<2x128xf32> -> tensor<1x128xf32>
  %sum = arith.addf %x, %y : tensor<1x128xf32>
  %difference = arith.subf %x, %y : tensor<1x128xf32>
  %both = tile.concat %sum, %difference axis 0 : tensor<1x128xf32>, tensor<1x128xf32> -> tensor<2x128xf32>
  tile.store %both, %v[%i, %i] : tensor<2x128xf32>, !tile.view<?x?xf32>
  tile.return
}
