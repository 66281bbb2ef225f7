// DEFINE: %{plan} = --tile-inline-helpers --tile-flatten-views --canonicalize --tilecpu-count-loops \
// DEFINE:   --tilecpu-bufferize --tilecpu-limit-fusion --tilecpu-plan-prefetches --cse
// RUN: tile-opt %examples/softmax.mlir %{plan} | FileCheck %s --check-prefix=SOFTMAX
// RUN: tile-opt %s %{plan} | FileCheck %s

// While a row's exponentials are computed, the next row comes in and this one's output is readied.
// SOFTMAX:      %[[X:.*]] = tile.make_view
// SOFTMAX:      %[[Y:.*]] = tile.make_view
// SOFTMAX:      %[[ROW:.*]] = tile.block_id 0
// SOFTMAX:      %[[EXP:.*]] = math.exp
// SOFTMAX:      %[[NEXT:.*]] = arith.addi %[[ROW]], %c1
// SOFTMAX-NEXT: tilecpu.expect %[[X]][%[[NEXT]], %c0] shape [1, 4096]
// SOFTMAX-NEXT: tilecpu.expect %[[Y]][%[[ROW]], %c0] shape [1, 4096]
// SOFTMAX-NEXT: tilecpu.write %[[EXP]]
// In a loop, it is the next trip's piece.
// SOFTMAX:      scf.for %[[TRIP:[a-z0-9]+]] =
// SOFTMAX:        arith.addi %[[TRIP]], %c1
// SOFTMAX:        tilecpu.expect %[[X]][%[[ROW]], %{{.*}}]
// SOFTMAX-NEXT:   tile.reduce

#apart = #tile.facts<noalias = true>

// CHECK-LABEL: @one_nest_overlaps_by_itself
// CHECK-NOT: tilecpu.expect
tile.kernel @one_nest_overlaps_by_itself(%x: !tile.view<?xf32> {tile.facts = #apart},
                                         %y: !tile.view<?xf32>) {
  %i = tile.block_id 0
  %xs = tile.load %x[%i] : !tile.view<?xf32> -> tensor<1024xf32>
  %exp = math.exp %xs : tensor<1024xf32>
  tile.store %exp, %y[%i] : tensor<1024xf32>, !tile.view<?xf32>
  tile.return
}

// CHECK-LABEL: @place_is_not_yet_known
// CHECK-NOT: tilecpu.expect
tile.kernel @place_is_not_yet_known(%x: !tile.view<?xf32> {tile.facts = #apart},
                                    %y: !tile.view<?xf32>, %where: !tile.ptr<index>, %i: index) {
  %xs = tile.load %x[%i] : !tile.view<?xf32> -> tensor<1024xf32>
  %exp = math.exp %xs : tensor<1024xf32>
  tile.store %exp, %y[%i] : tensor<1024xf32>, !tile.view<?xf32>
  %at = tile.gather %where : !tile.ptr<index>
  tile.store %xs, %y[%at] : tensor<1024xf32>, !tile.view<?xf32>
  tile.return
}
