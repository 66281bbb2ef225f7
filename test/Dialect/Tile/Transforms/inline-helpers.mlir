// RUN: tile-opt %s --tile-inline-helpers --split-input-file --verify-diagnostics \
// RUN:   | FileCheck %s --implicit-check-not=func.

// CHECK-LABEL: tile.kernel @nested_calls
// CHECK-SAME: (%[[X:.*]]: f32, %[[FLAG:.*]]: i1, %[[OUT:.*]]: !tile.view<f32>)
// CHECK-NEXT: scf.if %[[FLAG]]
// CHECK-NEXT: %[[SQUARE:.*]] = arith.mulf %[[X]], %[[X]]
// CHECK-NEXT: %[[FOURTH:.*]] = arith.mulf %[[SQUARE]], %[[SQUARE]]
// CHECK-NEXT: tile.store %[[FOURTH]], %[[OUT]]
tile.kernel @nested_calls(%x: f32, %flag: i1, %out: !tile.view<f32>) {
  scf.if %flag {
    func.call @store_fourth(%x, %out) {no_inline} : (f32, !tile.view<f32>) -> ()
  }
  tile.return
}

// CHECK-LABEL: tile.kernel @shares_a_helper
// CHECK-NEXT: arith.mulf
tile.kernel @shares_a_helper(%x: f32) {
  %0 = func.call @square(%x) : (f32) -> f32
  tile.return
}

func.func @store_fourth(%x: f32, %out: !tile.view<f32>) {
  %0 = call @square(%x) : (f32) -> f32
  %1 = call @square(%0) : (f32) -> f32
  tile.store %1, %out[] : f32, !tile.view<f32>
  return
}

func.func private @square(%x: f32) -> f32 attributes {no_inline} {
  %0 = arith.mulf %x, %x : f32
  return %0 : f32
}

func.func @unused() {
  return
}

// -----

tile.kernel @k() {
  func.call @again() : () -> ()
  tile.return
}

func.func @again() {
  // expected-error @+1 {{calls @again recursively; helpers may not recurse}}
  call @again() : () -> ()
  return
}

// -----

tile.kernel @k() {
  func.call @declared() : () -> ()
  tile.return
}

// expected-error @+1 {{expected a body of one block}}
func.func private @declared()

// -----

tile.kernel @k() {
  builtin.module {
    func.func @inner() {
      // expected-error @+1 {{expected no calls inside a nested module}}
      call @inner() : () -> ()
      return
    }
  }
  tile.return
}
