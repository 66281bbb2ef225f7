// RUN: tile-opt %s --tilecpu-lower-panel-caches --canonicalize | FileCheck %s

// Every key is compared and recorded, and the panels start after the table.
// CHECK-LABEL: @find(
// CHECK-SAME:    %[[STATE:.*]]: !tile.ptr<i8>, %[[STORAGE:.*]]: !tile.ptr<i8>,
// CHECK-SAME:    %[[ROW:.*]]: index, %[[TRIP:.*]]: index, %[[SCOPE:.*]]: index)
// CHECK: arith.cmpi eq, %{{.*}}, %[[SCOPE]]
// CHECK: scf.while
// CHECK:   arith.cmpi eq, %{{.*}}, %[[ROW]]
// CHECK:   arith.cmpi eq, %{{.*}}, %[[TRIP]]
// CHECK: tilecpu.store_lanes %[[ROW]], %[[STORAGE]]
// CHECK: tilecpu.store_lanes %[[TRIP]], %[[STORAGE]]
// CHECK: tilecpu.store_lanes %[[SCOPE]], %[[STATE]]
// CHECK: %[[BEFORE:.*]] = arith.muli %{{.*}}, %c4096
// CHECK: %[[OFFSET:.*]] = arith.addi %[[BEFORE]], %c128
// CHECK: tile.offset %[[STORAGE]], %[[OFFSET]]
func.func @find(%state: !tile.ptr<i8>, %storage: !tile.ptr<i8>, %row: index, %run: index,
                %scope: index) -> (!tile.ptr<i8>, i1) {
  %c1 = arith.constant 1 : index
  %panel, %found = tilecpu.find_panel [%row, %run] in %state, %storage scope %scope per_block %c1
      {axes = array<i64: 0>, bytes = 4096, capacity = 5}
  return %panel, %found : !tile.ptr<i8>, i1
}
