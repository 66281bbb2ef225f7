// RUN: tile-opt %s --tile-expand-math=features=+avx512f | mlir-opt --convert-to-llvm \
// RUN:   | mlir-translate --mlir-to-llvmir | opt -O2 | llc -mtriple=x86_64 -mcpu=x86-64-v4 \
// RUN:   | FileCheck %s
// RUN: tile-opt %s --tile-expand-math=features=+avx512f,-avx512f | FileCheck %s --check-prefix=OFF
// OFF-NOT: llvm.x86

// CHECK-LABEL: exp_f32:
// CHECK: vminps
// CHECK-NOT: vpslld
// CHECK: vscalefps {{.*}} {z}
// CHECK-NEXT: retq
func.func @exp_f32(%x: vector<16xf32>) -> vector<16xf32> {
  %r = math.exp %x : vector<16xf32>
  return %r : vector<16xf32>
}

// CHECK-LABEL: two_registers:
// CHECK-COUNT-2: vgetmantpd
// CHECK: retq
func.func @two_registers(%x: vector<16xf64>) -> vector<16xf64> {
  %r = math.log %x : vector<16xf64>
  return %r : vector<16xf64>
}

// CHECK-LABEL: integer_division:
// CHECK-NOT: idiv
// CHECK: vdivpd
func.func @integer_division(%a: vector<16xi32>, %b: vector<16xi32>) -> vector<16xi32> {
  %r = arith.divsi %a, %b : vector<16xi32>
  return %r : vector<16xi32>
}
