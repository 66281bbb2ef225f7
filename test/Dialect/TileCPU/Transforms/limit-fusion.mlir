// RUN: tile-opt %s --tile-flatten-views --tilecpu-bufferize --tilecpu-limit-fusion | FileCheck %s

#apart = #tile.facts<noalias = true>

// CHECK-LABEL: @separate_arrays_fuse
// CHECK-NOT: tilecpu.
tile.kernel @separate_arrays_fuse(%x: !tile.view<?xf32> {tile.facts = #apart},
                                  %y: !tile.view<?xf32> {tile.facts = #apart}, %i: index) {
  %xs = tile.load %x[%i] : !tile.view<?xf32> -> tensor<64xf32>
  %exp = math.exp %xs : tensor<64xf32>
  tile.store %exp, %y[%i] : tensor<64xf32>, !tile.view<?xf32>
  tile.return
}

// CHECK-LABEL: @arrays_that_may_overlap
// CHECK: %[[XS:.*]] = tile.load
// CHECK: tilecpu.write %[[XS]], %[[BUFFER:.*]] strides
// CHECK: %[[COPY:.*]] = tilecpu.read %[[BUFFER]]
// CHECK: tile.store %[[COPY]]
tile.kernel @arrays_that_may_overlap(%x: !tile.view<?xf32>, %y: !tile.view<?xf32>, %i: index) {
  %xs = tile.load %x[%i] : !tile.view<?xf32> -> tensor<64xf32>
  tile.store %xs, %y[%i] : tensor<64xf32>, !tile.view<?xf32>
  tile.return
}

// CHECK-LABEL: @only_costly_values_are_kept
// CHECK-NOT: tilecpu.
// CHECK:     %[[EXP:.*]] = math.exp
// CHECK:     tilecpu.write %[[EXP]]
// CHECK-NOT: tilecpu.write
tile.kernel @only_costly_values_are_kept(%x: !tile.view<?xf32> {tile.facts = #apart},
                                         %y: !tile.view<?xf32>, %i: index, %j: index) {
  %xs = tile.load %x[%i] : !tile.view<?xf32> -> tensor<64xf32>
  %twice = arith.addf %xs, %xs : tensor<64xf32>
  tile.store %twice, %y[%i] : tensor<64xf32>, !tile.view<?xf32>
  %exp = math.exp %twice : tensor<64xf32>
  tile.store %exp, %y[%i] : tensor<64xf32>, !tile.view<?xf32>
  tile.store %exp, %y[%j] : tensor<64xf32>, !tile.view<?xf32>
  tile.return
}

// CHECK-LABEL: @update_in_place
// CHECK:      scf.for
// CHECK-NEXT:   %[[OLD:.*]] = tilecpu.read %[[BUFFER:.*]] strides
// CHECK-NEXT:   %[[NEW:.*]] = arith.addi %[[OLD]], %[[OLD]]
// CHECK-NEXT:   tilecpu.write %[[NEW]], %[[BUFFER]]
// CHECK-NEXT: }
tile.kernel @update_in_place(%y: !tile.view<?xi32>, %i: index, %n: index) {
  %start = tile.iota : tensor<64xi32>
  %end = scf.for %k = %i to %n step %i iter_args(%old = %start) -> tensor<64xi32> {
    %new = arith.addi %old, %old : tensor<64xi32>
    scf.yield %new : tensor<64xi32>
  }
  tile.store %end, %y[%i] : tensor<64xi32>, !tile.view<?xi32>
  tile.return
}

// CHECK-LABEL: @reversal_needs_a_copy
// CHECK: scf.for
// CHECK:   %[[OLD:.*]] = tilecpu.read %[[BUFFER:.*]] strides
// CHECK:   tilecpu.write %[[OLD]], %[[COPY:.*]] strides
// CHECK:   tilecpu.read %[[COPY]]
// CHECK:   %[[NEW:.*]] = tile.slice
// CHECK:   tilecpu.write %[[NEW]], %[[BUFFER]]
tile.kernel @reversal_needs_a_copy(%y: !tile.view<?xi32>, %i: index, %n: index) {
  %start = tile.iota : tensor<64xi32>
  %end = scf.for %k = %i to %n step %i iter_args(%old = %start) -> tensor<64xi32> {
    %new = tile.slice %old[63] steps [-1] : tensor<64xi32> -> tensor<64xi32>
    scf.yield %new : tensor<64xi32>
  }
  tile.store %end, %y[%i] : tensor<64xi32>, !tile.view<?xi32>
  tile.return
}
