// The hot functions stay as short as they are, with no branch.

// RUN: tile-opt %s --tile-expand-math=target=sm_90a | mlir-opt --convert-to-llvm \
// RUN:   | mlir-translate --mlir-to-llvmir | opt -O2 | llc -mtriple=nvptx64 -mcpu=sm_90a \
// RUN:   | grep -v "^\s*\(mov\|abs\)\." | FileCheck %s --implicit-check-not=bra

// CHECK-LABEL: exp_f32(
// CHECK: ld.param
// CHECK-NEXT: fma
// CHECK-NEXT: cvt.sat
// CHECK-NEXT: fma
// CHECK-NEXT: sub
// CHECK-NEXT: fma
// CHECK-NEXT: fma
// CHECK-NEXT: ex2.approx.ftz
// CHECK-NEXT: shl
// CHECK-NEXT: mul
// CHECK-NEXT: st.param
func.func @exp_f32(%x: f32) -> f32 {
  %r = math.exp %x : f32
  return %r : f32
}

// CHECK-LABEL: erf_f32(
// CHECK: ld.param{{.*}};
// CHECK-COUNT-17: %r{{.*}};
// CHECK-NEXT: st.param
func.func @erf_f32(%x: f32) -> f32 {
  %r = math.erf %x : f32
  return %r : f32
}

// CHECK-LABEL: approximate(
// CHECK: tanh.approx
// CHECK: rcp.approx.ftz
// CHECK: sqrt.approx.ftz
func.func @approximate(%x: f32) -> f32 {
  %tanh = math.tanh %x fastmath<afn> : f32
  %ratio = arith.divf %x, %tanh fastmath<afn> : f32
  %r = math.sqrt %ratio fastmath<afn> : f32
  return %r : f32
}

// CHECK-LABEL: precise(
// CHECK: div.rn
// CHECK: sqrt.rn
func.func @precise(%x: f32, %y: f32) -> f32 {
  %ratio = arith.divf %x, %y : f32
  %r = math.sqrt %ratio : f32
  return %r : f32
}

// CHECK-LABEL: pairs(
// CHECK: cvt.rn.bf16x2.f32
// CHECK: mul.rn.bf16x2
func.func @pairs(%x: vector<2xf32>) -> vector<2xbf16> {
  %narrow = arith.truncf %x : vector<2xf32> to vector<2xbf16>
  %r = arith.mulf %narrow, %narrow : vector<2xbf16>
  return %r : vector<2xbf16>
}
