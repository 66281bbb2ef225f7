// RUN: tile-opt %s --pass-pipeline='builtin.module(tile.kernel(tile-scalarize-loads))' | FileCheck %s

// CHECK-LABEL: @element
// CHECK:     %[[INSIDE:.*]] = arith.cmpi ult
// CHECK:     %[[X:.*]] = tile.gather %{{.*}} mask %[[INSIDE]] fallback %{{.*}} : !tile.ptr<i32>
// CHECK-NOT: tile.load
// CHECK:     tile.scatter %[[X]]
tile.kernel @element(%v: !tile.view<?xi32>, %i: index, %else: i32, %out: !tile.ptr<i32>) {
  %tile = tile.load %v[%i] padding %else : !tile.view<?xi32> -> tensor<1xi32>
  %x = tile.reshape %tile : tensor<1xi32> -> i32
  tile.scatter %x, %out : !tile.ptr<i32>
  tile.return
}

// CHECK-LABEL: @used_as_a_tile
// CHECK: tile.load
tile.kernel @used_as_a_tile(%v: !tile.view<?xi32>, %i: index) {
  %tile = tile.load %v[%i] : !tile.view<?xi32> -> tensor<1xi32>
  tile.store %tile, %v[%i] : tensor<1xi32>, !tile.view<?xi32>
  tile.return
}
