// RUN: tile-opt %s --tilecpu-estimate-work --canonicalize | FileCheck %s

// Ten trips of a load and a store of 1000 elements, and a few scalars.
// CHECK-LABEL: @counted
// CHECK:       %[[WORK:.*]] = arith.constant 20{{[0-9][0-9][0-9]}} : index
// CHECK:       tilecpu.work %[[WORK]]
tile.kernel @counted(%x: !tile.view<?xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c10 = arith.constant 10 : index
  scf.for %i = %c0 to %c10 step %c1 {
    %tile = tile.load %x[%i] : !tile.view<?xf32> -> tensor<1000xf32>
    tile.store %tile, %x[%c0] : tensor<1000xf32>, !tile.view<?xf32>
  }
  tile.return
}

// CHECK-LABEL: @uneven
// CHECK-NOT:   tilecpu.work
tile.kernel @uneven(%x: !tile.view<?xf32>) {
  %n = tile.block_id 0
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %n step %c1 {
    %tile = tile.load %x[%i] : !tile.view<?xf32> -> tensor<1xf32>
    tile.store %tile, %x[%c0] : tensor<1xf32>, !tile.view<?xf32>
  }
  tile.return
}
