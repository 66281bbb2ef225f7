// RUN: tile-opt %s --tile-expand-critical | FileCheck %s

// CHECK-LABEL: @count(
// CHECK-SAME:  %[[LOCK:.*]]: !tile.ptr<i32>, %[[NEXT:.*]]: !tile.ptr<i32>, %[[VALID:.*]]: tensor<8xi1>)
// CHECK:       scf.while
// CHECK-NEXT:    tile.atomic_cas %[[LOCK]], %c0_i32, %c1_i32 acquire system
// CHECK:       %[[OLD:.*]] = tile.gather %[[NEXT]]
// CHECK:       %[[ALL:.*]] = tile.reduce
// CHECK:       scf.if %[[ALL]] {
// CHECK-NEXT:  } else {
// CHECK-NEXT:    tile.atomic_store %c0_i32, %[[LOCK]] release system
// CHECK-NEXT:  }
// CHECK-NEXT:  tile.assert %[[ALL]]
// CHECK-NEXT:  tile.atomic_store %c0_i32, %[[LOCK]] release system
// CHECK-NEXT:  return %[[OLD]]
func.func @count(%lock: !tile.ptr<i32>, %next: !tile.ptr<i32>, %valid: tensor<8xi1>) -> i32 {
  %0 = tile.critical %lock system -> i32 {
    %old = tile.gather %next : !tile.ptr<i32>
    tile.assert %valid, "invalid" : tensor<8xi1>
    tile.unlock %old : i32
  }
  return %0 : i32
}
