// RUN: tile-opt %s --tile-expand-math --split-input-file --verify-diagnostics
// RUN: echo | not tile-opt --tile-expand-math=target=sm_70 2>&1 | FileCheck %s
// CHECK: error: expected the target 'cpu', or 'sm_75' or later, got 'sm_70'

func.func @tile(%x: tensor<4xf32>) {
  // expected-error @+1 {{expected a scalar or 1-D vector of integers, f16, bf16, f32 or f64, got 'tensor<4xf32>'}}
  %r = math.exp %x : tensor<4xf32>
  return
}

// -----

func.func @long_float(%x: f64) {
  // expected-error @+1 {{got 'f128'}}
  %r = arith.extf %x : f64 to f128
  return
}

// -----

func.func @rounding(%x: f32) {
  // expected-error @+1 {{expected rounding to nearest even, got upward}}
  %r = arith.truncf %x upward : f32 to f16
  return
}
