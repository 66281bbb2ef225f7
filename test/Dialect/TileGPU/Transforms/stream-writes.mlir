// RUN: tile-opt %s --tilegpu-stream-writes --cse | FileCheck %s

!view = !tile.view<?x?xf16>

// CHECK-LABEL: @large
// CHECK-NOT:  tile.load
// CHECK:      scf.for %[[ROW:.*]] = %c0 to %c128 step %c32
// CHECK:        tile.load {{.*}} -> tensor<32x64xf16>
// CHECK-NEXT:   tilegpu.write {{.*}} row %[[ROW]]
tile.kernel @large(%v: !view, %i: index) attributes {tilegpu.warps = 4} {
  %tile = tile.load %v[%i, %i] : !view -> tensor<128x64xf16>
  %buffer = tilegpu.alloc : !tilegpu.buffer<128x64xf16>
  tilegpu.write %tile, %buffer : tensor<128x64xf16>, !tilegpu.buffer<128x64xf16>
  tile.return
}

// CHECK-LABEL: @overwritten_in_between
// CHECK-NOT: scf.for
tile.kernel @overwritten_in_between(%v: !view, %i: index) attributes {tilegpu.warps = 4} {
  %tile = tile.load %v[%i, %i] : !view -> tensor<128x64xf16>
  %zero = arith.constant dense<0.0> : tensor<8x8xf16>
  tile.store %zero, %v[%i, %i] : tensor<8x8xf16>, !view
  %buffer = tilegpu.alloc : !tilegpu.buffer<128x64xf16>
  tilegpu.write %tile, %buffer : tensor<128x64xf16>, !tilegpu.buffer<128x64xf16>
  tile.return
}
