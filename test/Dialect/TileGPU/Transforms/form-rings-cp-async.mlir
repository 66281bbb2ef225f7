// RUN: tile-opt %s --tile-flatten-views --canonicalize --tilegpu-form-rings=arch=sm_80 --verify-diagnostics \
// RUN:   | FileCheck %s
// RUN: tile-opt %s --tile-flatten-views --canonicalize --tilegpu-form-rings=arch=sm_90a | FileCheck %s
// RUN: tile-opt %s --tile-flatten-views --canonicalize --tilegpu-form-rings=arch=sm_75 \
// RUN:   | FileCheck %s --check-prefix=TURING

// TURING-NOT: tilegpu.ring

#words = #tile.facts<align = 4, unit_stride = 1, stride_align = 4, noalias = true>
#halves = #tile.facts<align = 4, unit_stride = 1, noalias = true>
!view = !tile.view<?x?xf16>
!tile = tensor<32x32xf16>
!buffer = !tilegpu.buffer<32x32xf16>

// CHECK-LABEL: @four_bytes_at_a_time
// CHECK:      %[[RING:.*]] = tilegpu.ring cp_async : !tilegpu.ring<!tilegpu.buffer<32x32xf16>>
// CHECK:      scf.for
// CHECK:        %[[OTHER:.*]] = tilegpu.alloc
// CHECK:        %[[SLOT:.*]] = tilegpu.ring_wait %[[RING]]
// CHECK-NEXT:   tilegpu.fma %[[SLOT]], %[[OTHER]]
tile.kernel @four_bytes_at_a_time(%v: !view {tile.facts = #words}, %w: !view {tile.facts = #halves},
                                  %out: !view, %n: index) {
  %c0 = arith.constant 0 : index
  %c32 = arith.constant 32 : index
  scf.for %k = %c0 to %n step %c32 {
    %x = tile.load %v[%c0, %k] : !view -> !tile
    // expected-remark @+1 {{not using cp.async in @four_bytes_at_a_time: axis 1 is not known to hold aligned runs of 4 bytes}}
    %y = tile.load %w[%c0, %k] : !view -> !tile
    %a = tilegpu.alloc : !buffer
    %b = tilegpu.alloc : !buffer
    tilegpu.write %x, %a : !tile, !buffer
    tilegpu.write %y, %b : !tile, !buffer
    %c = tilegpu.fma %a, %b, %x : !buffer, !buffer -> !tile
    tile.store %c, %out[%c0, %k] : !tile, !view
  }
  tile.return
}
