// RUN: tile-opt %s --tile-flatten-views --canonicalize --tilegpu-form-rings --verify-diagnostics | FileCheck %s

#dense = #tile.facts<align = 16, unit_stride = 1, stride_align = 16, bounded = true, noalias = true>
#odd = #tile.facts<align = 16, unit_stride = 1, bounded = true, noalias = true>
!view = !tile.view<?x?xf32>
!tile = tensor<32x32xf32>
!buffer = !tilegpu.buffer<32x32xf32>

// CHECK-LABEL: @one_ring_for_a_product
// CHECK:      %[[RING:.*]] = tilegpu.ring : !tilegpu.ring<!tilegpu.buffer<32x32xf32>, !tilegpu.buffer<32x32xf32>>
// CHECK:      tilegpu.ring_fill %[[RING]] {{.*}} axes [0, 1] {{.*}} axes [0, 1]
// CHECK-NEXT: %[[SLOT:.*]]:2 = tilegpu.ring_wait %[[RING]]
// CHECK-NEXT: tilegpu.fma %[[SLOT]]#0, %[[SLOT]]#1
// CHECK-NEXT: tilegpu.ring_release %[[RING]]
tile.kernel @one_ring_for_a_product(%v: !view {tile.facts = #dense}, %out: !view, %i: index) {
  %c0 = arith.constant 0 : index
  %x = tile.load %v[%i, %c0] : !view -> !tile
  %a = tilegpu.alloc : !buffer
  %b = tilegpu.alloc : !buffer
  tilegpu.write %x, %a : !tile, !buffer
  tilegpu.write %x, %b : !tile, !buffer
  %c = tilegpu.fma %a, %b, %x : !buffer, !buffer -> !tile
  tile.store %c, %out[%i, %i] : !tile, !view
  tile.return
}

// CHECK-LABEL: @declined
// CHECK-NOT: tilegpu.ring
tile.kernel @declined(%v: !view {tile.facts = #dense}, %odd: !view {tile.facts = #odd},
                      %out: !view {tile.facts = #dense}, %i: index, %padding: f32) {
  %c0 = arith.constant 0 : index
  // expected-remark @+1 {{the stride of axis 0 is not known to be a multiple of 16 bytes}}
  %w = tile.load %odd[%i, %c0] : !view -> !tile
  // expected-remark @+1 {{the offset on axis 1 is not known to be a multiple of 16 bytes}}
  %x = tile.load %v[%i, %i] : !view -> !tile
  // expected-remark @+1 {{the padding is not zero}}
  %y = tile.load %v[%i, %c0] padding %padding : !view -> !tile
  // expected-remark @+1 {{the kernel may write to the view}}
  %z = tile.load %out[%i, %c0] : !view -> !tile
  %a = tilegpu.alloc : !buffer
  %b = tilegpu.alloc : !buffer
  %c = tilegpu.alloc : !buffer
  %d = tilegpu.alloc : !buffer
  tilegpu.write %w, %a : !tile, !buffer
  tilegpu.write %x, %b : !tile, !buffer
  tilegpu.write %y, %c : !tile, !buffer
  tilegpu.write %z, %d : !tile, !buffer
  %half = tilegpu.fma %a, %b, %x : !buffer, !buffer -> !tile
  %sum = tilegpu.fma %c, %d, %half : !buffer, !buffer -> !tile
  tile.store %sum, %out[%i, %i] : !tile, !view
  tile.return
}
