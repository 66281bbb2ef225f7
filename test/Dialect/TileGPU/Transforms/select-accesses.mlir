// RUN: tile-opt %s --tile-flatten-views --canonicalize --tilegpu-select-accesses --verify-diagnostics | FileCheck %s

#dense = #tile.facts<align = 16, unit_stride = 1, stride_align = 16, extent_align = 16, bounded = true, noalias = true>
!view = !tile.view<?x?xf16>
!sums = tensor<64x64xf16, #tilegpu.layout<lanes = [4: d1 * 2, 8: d0 * 1], warps = [4: d0 * 16]>>

// CHECK-LABEL: @by_tma
// CHECK:      tilegpu.async_store
// CHECK-NEXT: tilegpu.async_store_wait
tile.kernel @by_tma(%v: !view {tile.facts = #dense}, %x: f16) attributes {tilegpu.warps = 4} {
  %c0 = arith.constant 0 : index
  %tile = tile.broadcast %x : f16 -> !sums
  tile.store %tile, %v[%c0, %c0] : !sums, !view
  tile.return
}

// CHECK-LABEL: @in_a_loop
// CHECK:      %[[ROWS:.*]] = tilegpu.convert_layout
// CHECK-NEXT: tile.store %[[ROWS]]
tile.kernel @in_a_loop(%v: !view {tile.facts = #dense}, %x: f16, %n: index) attributes {tilegpu.warps = 4} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %tile = tile.broadcast %x : f16 -> !sums
  scf.for %i = %c0 to %n step %c1 {
    // expected-remark @+1 {{the block may access the view more than once}}
    tile.store %tile, %v[%i, %c0] : !sums, !view
  }
  tile.return
}

// CHECK-LABEL: @in_either_branch
// CHECK-COUNT-2: tilegpu.async_store %
tile.kernel @in_either_branch(%v: !view {tile.facts = #dense}, %x: f16, %first: i1) attributes {tilegpu.warps = 4} {
  %c0 = arith.constant 0 : index
  %c8 = arith.constant 8 : index
  %tile = tile.broadcast %x : f16 -> !sums
  scf.if %first {
    tile.store %tile, %v[%c0, %c0] : !sums, !view
  } else {
    tile.store %tile, %v[%c8, %c0] : !sums, !view
  }
  tile.return
}
