// RUN: tile-opt %s --split-input-file --tilegpu-allocate-shared --tilegpu-insert-barriers --verify-diagnostics \
// RUN:   | FileCheck %s --implicit-check-not=tilegpu.barrier

!tile = tensor<32x32xf32, #tilegpu.layout<lanes = [32: d1 * 1], warps = [2: d0 * 1]>>
!buffer = !tilegpu.buffer<32x32xf32>

// CHECK-LABEL: @reuse
// CHECK-SAME: tilegpu.shared_bytes = 4096
// CHECK:      tilegpu.alloc {tilegpu.offset = 0
// CHECK-NEXT: tilegpu.write
// CHECK-NEXT: tilegpu.barrier
// CHECK-NEXT: tilegpu.read
// CHECK-NEXT: tilegpu.alloc {tilegpu.offset = 0
// CHECK-NEXT: tilegpu.barrier
// CHECK-NEXT: tilegpu.write
tile.kernel @reuse() attributes {tilegpu.warps = 2} {
  %zero = arith.constant dense<0.0> : !tile
  %first = tilegpu.alloc : !buffer
  tilegpu.write %zero, %first : !tile, !buffer
  %tile = tilegpu.read %first : !buffer -> !tile
  %second = tilegpu.alloc : !buffer
  tilegpu.write %tile, %second : !tile, !buffer
  tile.return
}

// -----

#apart = #tile.facts<noalias = true>

// CHECK-LABEL: @program_order
// CHECK-NEXT: tile.gather
// CHECK-NEXT: tile.scatter
// CHECK-NEXT: tilegpu.barrier
// CHECK-NEXT: tile.gather
tile.kernel @program_order(%p: !tile.ptr<f32> {tile.facts = #apart}, %q: !tile.ptr<f32>) attributes {tilegpu.warps = 2} {
  %x = tile.gather %p : !tile.ptr<f32>
  tile.scatter %x, %q : !tile.ptr<f32>
  %y = tile.gather %q : !tile.ptr<f32>
  tile.return
}

// -----

tile.kernel @too_much() attributes {tilegpu.warps = 1} {
  // expected-error @+1 {{expected to need at most 232448 bytes of shared memory on sm_90a, but @too_much needs 262144}}
  %buffer = tilegpu.alloc : !tilegpu.buffer<256x256xf32>
  tile.return
}
