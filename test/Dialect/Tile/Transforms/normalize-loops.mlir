// RUN: tile-opt %s --tile-normalize-loops | FileCheck %s
// RUN: tile-opt %s --tile-normalize-loops --canonicalize | FileCheck %s --check-prefix=FOLDED

// CHECK-LABEL: @known_steps
// CHECK-NOT: scf.if
// CHECK: return
func.func @known_steps(%n: index) {
  %c64 = arith.constant 64 : index
  %huge = arith.constant 0x10000000000 : index
  %blocks = tile.num_blocks 0
  %stride = arith.muli %blocks, %c64 : index
  %promised = tile.assume %n min 1 : index
  scf.for %i = %c64 to %n step %huge {}
  scf.for %i = %c64 to %n step %blocks {}
  scf.for %i = %c64 to %n step %stride {}
  scf.for %i = %c64 to %n step %promised {}
  return
}

// CHECK-LABEL: @doubtful_steps
// CHECK-COUNT-3: scf.if
func.func @doubtful_steps(%n: index) {
  %huge = arith.constant 0x10000000000 : index
  %block = tile.block_id 0
  %wraps = arith.muli %huge, %huge : index
  %promised = tile.assume %n min 0 : index
  scf.for %i = %huge to %n step %block {}
  scf.for %i = %huge to %n step %wraps {}
  scf.for %i = %huge to %n step %promised {}
  return
}

// CHECK-LABEL: @run_time_step
// CHECK-SAME: (%[[N:.*]]: index, %[[STEP:.*]]: index, %[[X:.*]]: f32)
// CHECK-NEXT: %[[C0:.*]] = arith.constant 0
// CHECK-NEXT: %[[ADVANCES:.*]] = arith.cmpi sgt, %[[STEP]], %[[C0]]
// CHECK-NEXT: %[[RESULT:.*]] = scf.if %[[ADVANCES]]
// CHECK-NEXT: %[[LOOP:.*]] = scf.for %{{.*}} to %[[N]] step %[[STEP]]
// CHECK: scf.yield %[[LOOP]]
// CHECK-NEXT: else
// CHECK-NEXT: scf.yield %[[X]]
// CHECK: return %[[RESULT]]
func.func @run_time_step(%n: index, %step: index, %x: f32) -> f32 {
  %0 = scf.for %i = %step to %n step %step iter_args(%y = %x) -> f32 {
    %square = arith.mulf %y, %y : f32
    scf.yield %square : f32
  }
  return %0 : f32
}

// Inlining can make such a constant after the program was checked.
// FOLDED-LABEL: @zero_step
// FOLDED-NEXT: return
func.func @zero_step(%x: f32, %out: !tile.view<f32>) {
  %c0 = arith.constant 0 : index
  %c9 = arith.constant 9 : index
  scf.for %i = %c0 to %c9 step %c0 {
    tile.store %x, %out[] : f32, !tile.view<f32>
  }
  return
}

// In 8 bits, 100 + 100 would wrap to below the bound.
// FOLDED-LABEL: @narrow
// FOLDED-DAG: %[[FROM:.*]] = arith.constant -100 : index
// FOLDED-DAG: %[[TO:.*]] = arith.constant 127 : index
// FOLDED-DAG: %[[STEP:.*]] = arith.constant 100 : index
// FOLDED-NEXT: scf.for %[[WIDE:.*]] = %[[FROM]] to %[[TO]] step %[[STEP]] {
// FOLDED-NEXT: %[[I:.*]] = arith.index_cast %[[WIDE]] : index to i8
// FOLDED-NEXT: %[[UNSIGNED:.*]] = arith.index_castui %[[I]]
// FOLDED-NEXT: %[[TILE:.*]] = tile.reshape %[[I]]
// FOLDED-NEXT: tile.store %[[TILE]], %{{.*}}[%[[WIDE]], %[[UNSIGNED]]]
func.func @narrow(%out: !tile.view<?x?xi8>) {
  %from = arith.constant -100 : i8
  %to = arith.constant 127 : i8
  %step = arith.constant 100 : i8
  scf.for %i = %from to %to step %step : i8 {
    %signed = arith.index_cast %i : i8 to index
    %unsigned = arith.index_castui %i : i8 to index
    %tile = tile.reshape %i : i8 -> tensor<1x1xi8>
    tile.store %tile, %out[%signed, %unsigned] : tensor<1x1xi8>, !tile.view<?x?xi8>
  }
  return
}

// CHECK-LABEL: @narrow_unsigned
// CHECK-SAME: (%[[N:.*]]: i8)
// CHECK-DAG: %[[TO:.*]] = arith.index_castui %[[N]]
// CHECK: scf.for %{{.*}} = %c200{{.*}} to %[[TO]] step %c200{{[_0-9]*}} {
func.func @narrow_unsigned(%n: i8) {
  %c200 = arith.constant 200 : i8
  scf.for unsigned %i = %c200 to %n step %c200 : i8 {}
  return
}

// From 1 to 2^64 - 1 in steps of 2^62.
// FOLDED-LABEL: @wide_unsigned
// FOLDED-DAG: %[[C0:.*]] = arith.constant 0 : index
// FOLDED-DAG: %[[C1:.*]] = arith.constant 1 : index
// FOLDED-DAG: %[[C4:.*]] = arith.constant 4 : index
// FOLDED-DAG: %[[STEP:.*]] = arith.constant 4611686018427387904 : index
// FOLDED: scf.for %[[TRIP:.*]] = %[[C0]] to %[[C4]] step %[[C1]] {
// FOLDED-NEXT: %[[DISTANCE:.*]] = arith.muli %[[TRIP]], %[[STEP]]
// FOLDED-NEXT: %[[WIDE:.*]] = arith.addi %[[DISTANCE]], %[[C1]]
// FOLDED-NEXT: %[[I:.*]] = arith.index_cast %[[WIDE]] : index to i64
// FOLDED-NEXT: tile.store %[[I]]
func.func @wide_unsigned(%out: !tile.view<i64>) {
  %from = arith.constant 1 : i64
  %to = arith.constant -1 : i64
  %step = arith.constant 0x4000000000000000 : i64
  scf.for unsigned %i = %from to %to step %step : i64 {
    tile.store %i, %out[] : i64, !tile.view<i64>
  }
  return
}
