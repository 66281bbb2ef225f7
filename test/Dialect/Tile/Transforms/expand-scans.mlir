// RUN: tile-opt %s --tile-expand-scans | FileCheck %s --implicit-check-not=tile.scan

// Three elements take two steps, and what the scan met earlier comes first.
// CHECK-LABEL: @backwards
// CHECK-SAME: %[[X:.*]]: tensor<2x3xi32>
// CHECK: %[[ONE:.*]] = arith.constant dense<0> : tensor<2x1xi32>
// CHECK: %[[REST:.*]] = tile.slice %[[X]][0, 1] : tensor<2x3xi32> -> tensor<2x2xi32>
// CHECK: %[[SHIFTED:.*]] = tile.concat %[[REST]], %[[ONE]] axis 1
// CHECK: %[[PAIRS:.*]] = arith.addi %[[SHIFTED]], %[[X]]
// CHECK: tile.slice %[[PAIRS]][0, 2] : tensor<2x3xi32> -> tensor<2x1xi32>
// CHECK: %[[ALL:.*]] = arith.addi %{{.*}}, %[[PAIRS]]
// CHECK-NEXT: return %[[ALL]]
func.func @backwards(%x: tensor<2x3xi32>) -> tensor<2x3xi32> {
  %sums = tile.scan %x axis 1 reverse identities [0 : i32] : tensor<2x3xi32> -> tensor<2x3xi32> {
  ^bb0(%earlier: i32, %later: i32):
    %sum = arith.addi %earlier, %later : i32
    tile.yield %sum : i32
  }
  return %sums : tensor<2x3xi32>
}

// CHECK-LABEL: @outer_scalar
// CHECK-SAME: %[[CAP:[a-z0-9]*]]: i32
// CHECK: %[[CAPS:.*]] = tile.broadcast %[[CAP]] : i32 -> tensor<2xi32>
// CHECK: arith.minui %{{.*}}, %[[CAPS]] : tensor<2xi32>
func.func @outer_scalar(%x: tensor<2xi32>, %cap: i32) -> tensor<2xi32> {
  %sums = tile.scan %x axis 0 identities [0 : i32] : tensor<2xi32> -> tensor<2xi32> {
  ^bb0(%earlier: i32, %later: i32):
    %sum = arith.addi %earlier, %later : i32
    %capped = arith.minui %sum, %cap : i32
    tile.yield %capped : i32
  }
  return %sums : tensor<2xi32>
}
