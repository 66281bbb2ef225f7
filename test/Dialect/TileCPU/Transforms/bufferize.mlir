// RUN: tile-opt %s --tile-flatten-views --tilecpu-bufferize | FileCheck %s

// CHECK-LABEL: @dot_works_in_its_loops_buffer
// CHECK:     %[[SUMS:.*]] = tilecpu.alloc 1024
// CHECK-NOT: tilecpu.alloc
// CHECK:     scf.for
// CHECK-NOT:   iter_args
// CHECK:       tilecpu.accumulate {{.*}} into %[[SUMS]] pitch 16 padded
// CHECK:     }
// CHECK:     %[[PRODUCT:.*]] = tilecpu.read %[[SUMS]] strides [16, 1] : tensor<9x10xf32>
// CHECK:     tile.store %[[PRODUCT]]
tile.kernel @dot_works_in_its_loops_buffer(%x: !tile.view<?x?xf32>, %n: index) {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %zero = arith.constant dense<0.0> : tensor<9x10xf32>
  %product = scf.for %k = %c0 to %n step %c4 iter_args(%acc = %zero) -> tensor<9x10xf32> {
    %a = tile.load %x[%c0, %k] : !tile.view<?x?xf32> -> tensor<9x4xf32>
    %b = tile.load %x[%k, %c0] : !tile.view<?x?xf32> -> tensor<4x10xf32>
    %sum = tile.dot %a, %b, %acc : tensor<9x4xf32>, tensor<4x10xf32> -> tensor<9x10xf32>
    scf.yield %sum : tensor<9x10xf32>
  }
  tile.store %product, %x[%c0, %c0] : tensor<9x10xf32>, !tile.view<?x?xf32>
  tile.return
}

// CHECK-LABEL: @narrow_sums_are_widened
// CHECK: arith.extf
// CHECK: tilecpu.accumulate {{.*}} -> f32
// CHECK: arith.truncf
tile.kernel @narrow_sums_are_widened(%x: !tile.view<?x?xf16>, %i: index) {
  %a = tile.load %x[%i, %i] : !tile.view<?x?xf16> -> tensor<4x4xf16>
  %sum = tile.dot %a, %a, %a : tensor<4x4xf16>, tensor<4x4xf16> -> tensor<4x4xf16>
  tile.store %sum, %x[%i, %i] : tensor<4x4xf16>, !tile.view<?x?xf16>
  tile.return
}

// CHECK-LABEL: @only_scalars_leave_a_branch
// CHECK: %[[BUFFER:.*]] = tilecpu.alloc 16
// CHECK: scf.if %{{.*}} -> (index)
// CHECK:   tilecpu.write %{{.*}}, %[[BUFFER]]
// CHECK: else
// CHECK:   tilecpu.write %{{.*}}, %[[BUFFER]]
// CHECK: tilecpu.read %[[BUFFER]]
tile.kernel @only_scalars_leave_a_branch(%x: !tile.view<?xi32>, %flag: i1, %i: index, %j: index) {
  %tile, %at = scf.if %flag -> (tensor<4xi32>, index) {
    %lanes = tile.iota : tensor<4xi32>
    scf.yield %lanes, %i : tensor<4xi32>, index
  } else {
    %ones = arith.constant dense<1> : tensor<4xi32>
    scf.yield %ones, %j : tensor<4xi32>, index
  }
  tile.store %tile, %x[%at] : tensor<4xi32>, !tile.view<?xi32>
  tile.return
}

// CHECK-LABEL: @tables_joins_and_reshapes
// CHECK: tilecpu.table dense<[1, 2, 3]>
// CHECK: tilecpu.alloc 24
// CHECK: tilecpu.write_each {{.*}} offsets [0, 3] strides [1]
// CHECK-NOT: tilecpu.write
// CHECK: tilecpu.read {{.*}} strides [3, 1] : tensor<2x3xi32>
// CHECK: tile.reshape {{.*}} -> tensor<2x1x3xi32>
tile.kernel @tables_joins_and_reshapes(%x: !tile.view<?x?x?xi32>, %i: index) {
  %table = arith.constant dense<[1, 2, 3]> : tensor<3xi32>
  %twice = tile.concat %table, %table axis 0 : tensor<3xi32>, tensor<3xi32> -> tensor<6xi32>
  %rows = tile.reshape %twice : tensor<6xi32> -> tensor<2x3xi32>
  %free = tile.reshape %rows : tensor<2x3xi32> -> tensor<2x1x3xi32>
  tile.store %free, %x[%i, %i, %i] : tensor<2x1x3xi32>, !tile.view<?x?x?xi32>
  tile.return
}

// CHECK-LABEL: @nested_joins_share_a_buffer
// CHECK:     tilecpu.alloc
// CHECK-NOT: tilecpu.alloc
// CHECK:     tilecpu.write_each {{.*}} offsets [0, 8, 32, 40] strides [16, 1]
tile.kernel @nested_joins_share_a_buffer(%x: !tile.view<?x?xf32>, %i: index) {
  %t = tile.load %x[%i, %i] : !tile.view<?x?xf32> -> tensor<2x8xf32>
  %u = arith.negf %t : tensor<2x8xf32>
  %top = tile.concat %t, %u axis 1 : tensor<2x8xf32>, tensor<2x8xf32> -> tensor<2x16xf32>
  %bottom = tile.concat %u, %t axis 1 : tensor<2x8xf32>, tensor<2x8xf32> -> tensor<2x16xf32>
  %all = tile.concat %top, %bottom axis 0 : tensor<2x16xf32>, tensor<2x16xf32> -> tensor<4x16xf32>
  tile.store %all, %x[%i, %i] : tensor<4x16xf32>, !tile.view<?x?xf32>
  tile.return
}
