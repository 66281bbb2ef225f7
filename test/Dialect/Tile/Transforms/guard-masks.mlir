// RUN: tile-opt %s --pass-pipeline='builtin.module(tile.kernel(tile-guard-masks))' | FileCheck %s

!tile = tensor<8x8xf32>

// CHECK-LABEL: @masks
// CHECK:      %[[SUM:.*]] = tile.dot
// CHECK:      %[[CUT:.*]] = scf.if
// CHECK-NEXT:   scf.yield %[[SUM]]
// CHECK-NEXT: } else {
// CHECK:        tile.iota
// CHECK:        arith.select
// CHECK:      }
// No bound says where positions are equal.
// CHECK-NOT:  scf.if
// CHECK:      arith.select %{{.*}}, %[[CUT]]
tile.kernel @masks(%n: index, %limit: i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant dense<0.0> : !tile
  %line = tile.iota : tensor<8xi32>
  %columns = tile.broadcast %line : tensor<8xi32> -> tensor<8x8xi32>
  %limits = tile.broadcast %limit : i32 -> tensor<8x8xi32>
  %last = scf.for %i = %c0 to %n step %c1 iter_args(%acc = %zero) -> !tile {
    %sum = tile.dot %acc, %acc, %acc : !tile, !tile -> !tile
    %before = arith.cmpi slt, %columns, %limits : tensor<8x8xi32>
    %cut = arith.select %before, %sum, %zero : tensor<8x8xi1>, !tile
    %at = arith.cmpi eq, %columns, %limits : tensor<8x8xi32>
    %picked = arith.select %at, %cut, %zero : tensor<8x8xi1>, !tile
    scf.yield %picked : !tile
  }
  tile.return
}
