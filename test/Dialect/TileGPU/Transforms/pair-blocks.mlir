// RUN: tile-opt %s --tilegpu-pair-blocks | FileCheck %s
// RUN: tile-opt %s --tilegpu-pair-blocks=arch=sm_80 | FileCheck %s --check-prefix=AMPERE

// AMPERE-NOT: tilegpu.ring paired

!view = !tile.view<?x?xf16>
!buffer = !tilegpu.buffer<64x64xf16>
!ring = !tilegpu.ring<!buffer>

// CHECK-LABEL: @rings
// CHECK-NEXT: %[[COMMON:.*]] = tilegpu.ring paired :
// CHECK-NEXT: tilegpu.ring :
// CHECK-NEXT: tilegpu.ring :
// CHECK:      tilegpu.ring_fill %[[COMMON]] {{.*}} shared %true
tile.kernel @rings(%v: !view, %n: index) {
  %common = tilegpu.ring : !ring
  %own = tilegpu.ring : !ring
  %uneven = tilegpu.ring : !ring
  %c1 = arith.constant 1 : index
  %row = tile.block_id 0
  %column = tile.block_id 1
  scf.for %k = %c1 to %n step %c1 {
    tilegpu.ring_fill %common : !ring from %v[%column, %k] axes [0, 1] : !view
    tilegpu.ring_fill %own : !ring from %v[%row, %k] axes [0, 1] : !view
  }
  scf.for %k = %c1 to %row step %c1 {
    tilegpu.ring_fill %uneven : !ring from %v[%column, %k] axes [0, 1] : !view
  }
  tile.return
}

// CHECK-LABEL: @folded_grid
// CHECK: arith.xori
// CHECK: %[[SAME:.*]] = arith.cmpi eq
// CHECK: tilegpu.ring_fill {{.*}} shared %[[SAME]]
tile.kernel @folded_grid(%v: !view, %n: index) {
  %ring = tilegpu.ring : !ring
  %c1 = arith.constant 1 : index
  %block = tile.block_id 0
  %column = arith.divui %block, %n : index
  scf.for %k = %c1 to %n step %c1 {
    tilegpu.ring_fill %ring : !ring from %v[%column, %k] axes [0, 1] : !view
  }
  tile.return
}

// CHECK-LABEL: @operand_in_registers
// CHECK-NEXT: tilegpu.ring :
tile.kernel @operand_in_registers(%v: !view, %n: index) {
  %ring = tilegpu.ring : !ring
  %c1 = arith.constant 1 : index
  %left = arith.constant dense<1.0> : tensor<64x64xf16>
  %zero = arith.constant dense<0.0> : tensor<64x64xf32>
  scf.for %k = %c1 to %n step %c1 {
    tilegpu.ring_fill %ring : !ring from %v[%c1, %k] axes [0, 1] : !view
    %right = tilegpu.ring_wait %ring : !ring
    %sum = tilegpu.wgmma %left, %right, %zero : tensor<64x64xf16>, !buffer -> tensor<64x64xf32>
  }
  tile.return
}
