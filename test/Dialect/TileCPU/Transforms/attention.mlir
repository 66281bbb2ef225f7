// RUN: tile-opt %s --tile-flatten-views --canonicalize --tile-guard-masks --tilecpu-count-loops \
// RUN:   --tilecpu-bufferize --tilecpu-limit-fusion --tilecpu-pack-panels | FileCheck %s

// The keys are shared though the loop's length is the block's own. The scores are never zeroed, and
// are masked in place where they must be.
// CHECK-LABEL: @causal_scores
// CHECK:      scf.for
// CHECK:        tilecpu.find_panel {{.*}} {axes = array<i64>
// CHECK:        tilecpu.multiply fma %{{.*}}, %{{.*}} into fresh %[[SCORES:[a-z0-9_]+]]
// CHECK:        scf.if
// CHECK-NEXT:   } else {
// CHECK:          %[[MASKED:.*]] = arith.select
// CHECK-NEXT:     tilecpu.write %[[MASKED]], %[[SCORES]]
tile.kernel @causal_scores(%q: !tile.view<?x?xf32>, %k: !tile.view<?x?xf32>, %limit: i32,
                           %out: !tile.view<?x?xf32> {tile.facts = #tile.facts<noalias = true>}) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant dense<0.0> : tensor<16x16xf32>
  %row = tile.block_id 0
  %queries = tile.load %q[%row, %c0] : !tile.view<?x?xf32> -> tensor<16x16xf32>
  scf.for %step = %c0 to %row step %c1 {
    %keys = tile.load %k[%c0, %step] : !tile.view<?x?xf32> -> tensor<16x16xf32>
    %scores = tile.dot %queries, %keys, %zero : tensor<16x16xf32>, tensor<16x16xf32> -> tensor<16x16xf32>
    %iota = tile.iota : tensor<16xi32>
    %columns = tile.broadcast %iota : tensor<16xi32> -> tensor<16x16xi32>
    %limits = tile.broadcast %limit : i32 -> tensor<16x16xi32>
    %seen = arith.cmpi slt, %columns, %limits : tensor<16x16xi32>
    %masked = arith.select %seen, %scores, %zero : tensor<16x16xi1>, tensor<16x16xf32>
    tile.store %masked, %out[%row, %step] : tensor<16x16xf32>, !tile.view<?x?xf32>
  }
  tile.return
}
