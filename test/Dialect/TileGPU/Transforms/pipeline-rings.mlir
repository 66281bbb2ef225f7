// RUN: tile-opt %s --tilegpu-pipeline-rings | FileCheck %s

!view = !tile.view<?x?xf32>
!ring = !tilegpu.ring<!tilegpu.buffer<8x8xf32>>

// The position is carried, so the fill gets a copy that runs ahead.
// CHECK-LABEL: @three_slots
// CHECK:      %[[AHEAD:.*]] = scf.for {{.*}} iter_args(%[[EARLY:.*]] = %{{.*}}) -> (index)
// CHECK-NEXT:   tilegpu.ring_fill {{.*}}, %[[EARLY]]]
// CHECK:      scf.for {{.*}} iter_args(%{{.*}} = %{{.*}}, %[[LATER:.*]] = %[[AHEAD]])
// CHECK-NEXT:   tilegpu.ring_wait
// CHECK-NEXT:   tilegpu.ring_release
// CHECK:        arith.constant 2 : index
// CHECK:        scf.if
// CHECK-NEXT:     tilegpu.ring_fill {{.*}}, %[[LATER]]]
tile.kernel @three_slots(%v: !view, %first: index, %end: index, %step: index) {
  %ring = tilegpu.ring slots 3 cp_async : !ring
  %last = scf.for %k = %first to %end step %step iter_args(%at = %first) -> index {
    tilegpu.ring_fill %ring : !ring from %v[%k, %at] axes [0, 1] : !view
    %slot = tilegpu.ring_wait %ring : !ring
    tilegpu.ring_release %ring : !ring
    %next = arith.muli %at, %k : index
    scf.yield %next : index
  }
  tile.return
}

// CHECK-LABEL: @two_slots
// CHECK:      scf.for
// CHECK-NEXT:   tilegpu.ring_fill
// CHECK:      scf.for
// CHECK:          tilegpu.ring_fill
// CHECK:        tilegpu.ring_wait
tile.kernel @two_slots(%v: !view, %first: index, %end: index, %step: index) {
  %ring = tilegpu.ring slots 2 cp_async : !ring
  scf.for %k = %first to %end step %step {
    tilegpu.ring_fill %ring : !ring from %v[%k, %k] axes [0, 1] : !view
    %slot = tilegpu.ring_wait %ring : !ring
    tilegpu.ring_release %ring : !ring
  }
  tile.return
}

// CHECK-LABEL: @already_ahead
// CHECK-COUNT-2: tilegpu.ring_fill
// CHECK-NOT: tilegpu.ring_fill
tile.kernel @already_ahead(%v: !view, %first: index, %end: index, %step: index) {
  %ring = tilegpu.ring slots 2 cp_async : !ring
  tilegpu.ring_fill %ring : !ring from %v[%first, %first] axes [0, 1] : !view
  scf.for %k = %first to %end step %step {
    tilegpu.ring_fill %ring : !ring from %v[%k, %k] axes [0, 1] : !view
    %slot = tilegpu.ring_wait %ring : !ring
    tilegpu.ring_release %ring : !ring
  }
  tile.return
}
