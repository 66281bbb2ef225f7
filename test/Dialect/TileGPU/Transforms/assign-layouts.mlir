// RUN: tile-opt %s --split-input-file --tile-flatten-views --tilegpu-assign-layouts --verify-diagnostics \
// RUN:   --mlir-print-local-scope | FileCheck %s

#dense = #tile.facts<align = 16, unit_stride = 0>
!buffer = !tilegpu.buffer<64x64xf16>

// A bias is loaded straight into the accumulator's layout.
// CHECK-LABEL: @epilogue
// CHECK-NOT: convert_layout
// CHECK:     tile.load {{.*}} tensor<64xf32, #tilegpu.layout<lanes = [4: d0 * 2, 8: copy], warps = [4: copy]>>
// CHECK-NOT: convert_layout
// CHECK:     arith.addf {{.*}} #tilegpu.layout<lanes = [4: d1 * 2, 8: d0 * 1], warps = [4: d0 * 16]>>
tile.kernel @epilogue(%v: !tile.view<?xf32> {tile.facts = #dense}, %i: index) attributes {tilegpu.warps = 4} {
  %a = tilegpu.alloc : !buffer
  %zero = arith.constant dense<0.0> : tensor<64x64xf32>
  %started = tilegpu.wgmma %a, %a, %zero : !buffer, !buffer -> tensor<64x64xf32>
  %c = tilegpu.wgmma_wait %started pending 0 : tensor<64x64xf32>
  %bias = tile.load %v[%i] : !tile.view<?xf32> -> tensor<64xf32>
  %rows = tile.broadcast %bias : tensor<64xf32> -> tensor<64x64xf32>
  %sum = arith.addf %c, %rows : tensor<64x64xf32>
  tile.return
}

// -----

// CHECK-LABEL: @clash
// CHECK:      tilegpu.convert_layout
// CHECK-NEXT: tile.permute
// CHECK-NEXT: arith.addf
tile.kernel @clash(%v: !tile.view<?x?xf32>, %i: index) attributes {tilegpu.warps = 2} {
  %x = tile.load %v[%i, %i] : !tile.view<?x?xf32> -> tensor<32x32xf32>
  %y = tile.permute %x [1, 0] : tensor<32x32xf32> -> tensor<32x32xf32>
  %sum = arith.addf %x, %y : tensor<32x32xf32>
  tile.return
}

// -----

// An iota is made again where it is wanted.
// CHECK-LABEL: @free
// CHECK-COUNT-2: tile.iota
// CHECK-NOT:     convert_layout
tile.kernel @free(%v: !tile.view<?x?xi32>, %i: index) attributes {tilegpu.warps = 2} {
  %x = tile.iota : tensor<32xi32>
  %column = tile.reshape %x : tensor<32xi32> -> tensor<32x1xi32>
  %across = tile.broadcast %x : tensor<32xi32> -> tensor<32x32xi32>
  %down = tile.broadcast %column : tensor<32x1xi32> -> tensor<32x32xi32>
  %sum = arith.addi %across, %down : tensor<32x32xi32>
  tile.store %sum, %v[%i, %i] : tensor<32x32xi32>, !tile.view<?x?xi32>
  tile.return
}

// -----

tile.kernel @too_large(%v: !tile.view<?xf32>, %i: index) attributes {tilegpu.warps = 1} {
  // expected-error @+1 {{expected a tile of at most 1024 elements a thread on a GPU, got 2048 in each of 32 threads}}
  %x = tile.load %v[%i] : !tile.view<?xf32> -> tensor<65536xf32>
  tile.return
}

// -----

tile.kernel @wrong_team() attributes {tilegpu.warps = 2} {
  // expected-error @+1 {{expected a layout over its team's 2 warps, got one over 1}}
  %x = tile.iota : tensor<32xi32, #tilegpu.layout<lanes = [32: d0 * 1], warps = []>>
  tile.return
}
