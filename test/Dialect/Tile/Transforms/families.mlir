// RUN: tile-opt %s --tile-form-families | FileCheck %s
// RUN: tile-opt %s --tile-form-families --tile-form-families | FileCheck %s
// RUN: tile-opt %s --tile-form-families --tile-flatten-views --canonicalize \
// RUN:   --tile-infer-spawn-facts | FileCheck %s --check-prefix=FACTS
// RUN: not tile-opt %s --tile-infer-spawn-facts 2>&1 | FileCheck %s --check-prefix=EARLY

// EARLY: error: 'tile.kernel' op needs tile-form-families to run first

// CHECK:      tile.kernel @start({{.*}}tile.facts{{.*}}) attributes {tile.family = "start"}
// CHECK:        tile.spawn @start.walk[
// CHECK:      tile.kernel private @start.walk({{[^{]*}}) attributes {tile.family = "start"}
// CHECK:        tile.spawn after @start.walk[
// CHECK-NOT:  tile.kernel

// Only what a task writes is written.
// FACTS:      tile.kernel @start({{.*}}<name = "arg0", type = !tile.view<?xf32>, facts{{.*}}<name = "arg1", type = !tile.ptr<f32>, written = true

// The stride stays 1. The pointer loses some alignment, and the counter its value.
// FACTS:      tile.kernel private @start.walk(%[[BASE:[^:]*]]: !tile.ptr<f32> {tile.facts = #tile.facts<noalias = true>},
// FACTS-SAME:   %[[OUT:[^:]*]]: !tile.ptr<f32> {tile.facts = #tile.facts<noalias = true>}, %[[N:[^:]*]]: index)
// FACTS-DAG:    tile.assume %[[BASE]] multiple_of 64
// FACTS-DAG:    tile.assume %[[OUT]] multiple_of 16
// FACTS-DAG:    tile.assume %[[N]] multiple_of 2 min
// FACTS:        tile.make_view {{.*}} strides [%c1]
tile.kernel @start(
    %x: !tile.view<?xf32> {tile.facts = #tile.facts<align = 64, unit_stride = 0, noalias = true>},
    %out: !tile.ptr<f32> {tile.facts = #tile.facts<align = 64>}) {
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  tile.spawn @walk[%c1, %c1, %c1](%x, %out, %c8) : (!tile.view<?xf32>, !tile.ptr<f32>, index)
  tile.return
}

tile.kernel private @walk(%x: !tile.view<?xf32>, %out: !tile.ptr<f32>, %n: index) {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c4 = arith.constant 4 : index
  %tile = tile.load %x[%n] : !tile.view<?xf32> -> tensor<1xf32>
  %value = tile.reshape %tile : tensor<1xf32> -> f32
  tile.scatter %value, %out : !tile.ptr<f32>
  %next = tile.offset %out, %c4 : !tile.ptr<f32>, index
  %less = arith.minsi %n, %c2 : index
  %fewer = arith.subi %less, %c2 : index
  tile.spawn after @walk[%n, %c1, %c1](%x, %next, %fewer) : (!tile.view<?xf32>, !tile.ptr<f32>, index)
  tile.return
}

tile.kernel private @unused() {
  tile.return
}
