// RUN: tile-opt %s --split-input-file --verify-diagnostics --tilecpu-count-loops --canonicalize \
// RUN:   | FileCheck %s

// CHECK-LABEL: @three_trips
// CHECK: scf.for %[[TRIP:.*]] = %c0 to %c3 step %c1 {
// CHECK:   %[[MOVED:.*]] = arith.muli %[[TRIP]], %c50
// CHECK:   %[[COUNTER:.*]] = arith.addi %[[MOVED]], %c20
// CHECK:   tile.scatter %[[COUNTER]]
tile.kernel @three_trips(%out: !tile.ptr<index>) {
  %from = arith.constant 20 : index
  %to = arith.constant 127 : index
  %step = arith.constant 50 : index
  scf.for %i = %from to %to step %step {
    tile.scatter %i, %out : !tile.ptr<index>
  }
  tile.return
}

// -----

tile.kernel @narrow_counter(%out: !tile.ptr<i8>, %from: i8, %to: i8) {
  // expected-error @below {{needs tile-normalize-loops to run first}}
  scf.for %i = %from to %to step %from : i8 {
    tile.scatter %i, %out : !tile.ptr<i8>
  }
  tile.return
}
