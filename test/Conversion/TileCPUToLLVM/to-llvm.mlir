// RUN: tile-opt %s --tilecpu-to-llvm="cpu=cooperlake triple=x86_64-linux-gnu" | FileCheck %s

// CHECK: llvm.target_triple = "x86_64-unknown-linux-gnu"
// CHECK-DAG: llvm.mlir.global private constant @table.0("\01\00\01")
// CHECK-DAG: llvm.mlir.global private constant @table.1("\80?\00@")

// CHECK-LABEL: llvm.func @public_runs_anywhere(
// CHECK-NOT:   target_features
func.func @public_runs_anywhere() -> (!tile.ptr<i8>, !tile.ptr<i8>) {
  %flags = tilecpu.table dense<[true, false, true]> : tensor<3xi1>
  %numbers = tilecpu.table dense<[1.0, 2.0]> : tensor<2xbf16>
  return %flags, %numbers : !tile.ptr<i8>, !tile.ptr<i8>
}

// CHECK-LABEL: llvm.func internal @bf16_moves_as_bits(
// CHECK-SAME:    target_features = {{.*}}"+avx512bf16"
// CHECK: llvm.mlir.constant(16256 : i16)
// CHECK: llvm.intr.masked.load {{.*}} {alignment = 2 : i32} {{.*}} -> vector<1xi16>
// CHECK: llvm.store {{.*}} {alignment = 2 : i64} : i16
func.func private @bf16_moves_as_bits(%p: !tile.ptr<bf16>, %i: index, %valid: i1) {
  %one = arith.constant 1.0 : bf16
  %x = tilecpu.load_lanes %p[%i] mask %valid, %one : <bf16> -> bf16
  tilecpu.store_lanes %x, %p[%i] : bf16, <bf16>
  return
}

// CHECK-LABEL: @scattered
// CHECK: llvm.intr.masked.gather
// CHECK: llvm.intr.masked.scatter
func.func private @scattered(%at: vector<4xindex>, %mask: vector<4xi1>, %else: vector<4xf64>) {
  %lanes = tilecpu.gather_lanes %at mask %mask, %else : vector<4xf64>
  tilecpu.scatter_lanes %lanes, %at mask %mask : vector<4xf64>
  return
}

// CHECK-LABEL: @pairs
// CHECK: "llvm.x86.avx512bf16.dpbf16ps.512"
// CHECK: "llvm.x86.avx2.pmadd.wd"
func.func private @pairs(%wide: vector<16xi32>, %sums: vector<16xf32>, %narrow: vector<8xi32>)
    -> (vector<16xf32>, vector<8xi32>) {
  %floats = tilecpu.pair_dot %wide, %wide, %sums : vector<16xi32> -> vector<16xf32>
  %integers = tilecpu.pair_dot %narrow, %narrow, %narrow : vector<8xi32> -> vector<8xi32>
  return %floats, %integers : vector<16xf32>, vector<8xi32>
}
