// Upstream's cleanups keep the meaning that the tile dialect promises.

// RUN: tile-opt %s --canonicalize --cse --loop-invariant-code-motion | FileCheck %s

// Arguments may overlap, so no read is reused across a write.
// CHECK-LABEL: @read_again_after_a_write
// CHECK-NEXT: tile.load
// CHECK-NEXT: tile.gather
// CHECK-NEXT: tile.store
// CHECK-NEXT: tile.gather
// CHECK-NEXT: tile.scatter
// CHECK-NEXT: tile.load
func.func @read_again_after_a_write(%from: !tile.view<i32>, %to: !tile.view<i32>, %p: !tile.ptr<i32>)
    -> (i32, i32) {
  %0 = tile.load %from[] : !tile.view<i32> -> i32
  %1 = tile.gather %p : !tile.ptr<i32>
  tile.store %0, %to[] : i32, !tile.view<i32>
  %2 = tile.gather %p : !tile.ptr<i32>
  tile.scatter %1, %p : !tile.ptr<i32>
  %3 = tile.load %from[] : !tile.view<i32> -> i32
  return %2, %3 : i32, i32
}

// CHECK-LABEL: @read_once_otherwise
// CHECK-NEXT: %[[X:.*]] = tile.load
// CHECK-NEXT: return %[[X]], %[[X]]
func.func @read_once_otherwise(%v: !tile.view<i32>, %p: !tile.ptr<i32>) -> (i32, i32) {
  %unused = tile.gather %p : !tile.ptr<i32>
  %0 = tile.load %v[] : !tile.view<i32> -> i32
  %1 = tile.load %v[] : !tile.view<i32> -> i32
  return %0, %1 : i32, i32
}

// CHECK-LABEL: @reads_stay_in_loops
// CHECK: tile.base
// CHECK-NEXT: scf.for
// CHECK-NEXT: tile.gather
func.func @reads_stay_in_loops(%v: !tile.view<i32>, %n: index, %step: index) {
  scf.for %i = %step to %n step %step {
    %p = tile.base %v : !tile.view<i32>
    %x = tile.gather %p : !tile.ptr<i32>
    tile.store %x, %v[] : i32, !tile.view<i32>
  }
  return
}

// CHECK-LABEL: @division_of_mixed_signs
// CHECK-DAG: %[[FLOOR:.*]] = arith.constant dense<[-4, -4, 3, 3]>
// CHECK-DAG: %[[CEILING:.*]] = arith.constant dense<[-3, -3, 4, 4]>
// CHECK: return %[[FLOOR]], %[[CEILING]]
func.func @division_of_mixed_signs() -> (tensor<4xi32>, tensor<4xi32>) {
  %a = arith.constant dense<[-7, 7, -7, 7]> : tensor<4xi32>
  %b = arith.constant dense<[2, -2, -2, 2]> : tensor<4xi32>
  %floor = arith.floordivsi %a, %b : tensor<4xi32>
  %ceiling = arith.ceildivsi %a, %b : tensor<4xi32>
  return %floor, %ceiling : tensor<4xi32>, tensor<4xi32>
}

// CHECK-LABEL: @conversion_rounds_to_nearest_even
// CHECK-NEXT: dense<[2.560000e+02, 2.640000e+02, 5.160000e+02, -2.640000e+02]> : tensor<4xbf16>
func.func @conversion_rounds_to_nearest_even() -> tensor<4xbf16> {
  %n = arith.constant dense<[257, 263, 515, -263]> : tensor<4xi32>
  %x = arith.sitofp %n : tensor<4xi32> to tensor<4xbf16>
  return %x : tensor<4xbf16>
}

// CHECK-LABEL: @narrowing_an_index_drops_bits
// CHECK: arith.trunci %{{.*}} : i64 to i8
// CHECK: arith.trunci %{{.*}} : tensor<4xi64> to tensor<4xi32>
func.func @narrowing_an_index_drops_bits(%i: index, %t: tensor<4xindex>) -> (index, tensor<4xindex>) {
  %byte = arith.index_cast %i : index to i8
  %0 = arith.index_cast %byte : i8 to index
  %words = arith.index_castui %t : tensor<4xindex> to tensor<4xi32>
  %1 = arith.index_castui %words : tensor<4xi32> to tensor<4xindex>
  return %0, %1 : index, tensor<4xindex>
}

// CHECK-LABEL: @an_index_fits_in_64_bits
// CHECK-SAME: (%[[I:.*]]: index)
// CHECK-NEXT: return %[[I]]
func.func @an_index_fits_in_64_bits(%i: index) -> index {
  %whole = arith.index_cast %i : index to i64
  %0 = arith.index_cast %whole : i64 to index
  return %0 : index
}

// CHECK-LABEL: @high_half_of_an_index
// CHECK: %[[NEGATIVE:.*]] = arith.cmpi slt
// CHECK-NEXT: arith.index_cast %[[NEGATIVE]] : i1 to index
func.func @high_half_of_an_index(%i: index) -> index {
  %c1 = arith.constant 1 : index
  %low, %high = arith.mulsi_extended %i, %c1 : index
  return %high : index
}

// Outside any block that runs, a value may depend on itself.
// CHECK-LABEL: @unreachable_cycle
// CHECK-NOT: tile.permute
func.func @unreachable_cycle(%t: tensor<2x2xf32>) -> tensor<2x2xf32> {
  return %t : tensor<2x2xf32>
^never:
  %0 = tile.permute %0 [1, 0] : tensor<2x2xf32> -> tensor<2x2xf32>
  return %0 : tensor<2x2xf32>
}
