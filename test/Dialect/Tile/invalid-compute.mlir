// RUN: tile-opt %s --split-input-file --verify-diagnostics

func.func @reduce_c1_no_inputs() {
  // expected-error @+1 {{expected at least one input}}
  "tile.reduce"() <{axis = 0, identities = []}> ({ tile.yield }) : () -> ()
  return
}

// -----

func.func @reduce_c1_shapes(%t: tensor<4xf32>, %u: tensor<5xf32>) {
  // expected-error @+1 {{expected every input to have shape [4], got 'tensor<5xf32>'}}
  %0 = tile.reduce %t, %u axis 0 identities [0.0 : f32] : tensor<4xf32>, tensor<5xf32> -> f32 {
  ^bb0(%a: f32, %b: f32):
    tile.yield %a : f32
  }
  return
}

// -----

func.func @reduce_c2(%t: tensor<4xf32>) {
  // expected-error @+1 {{expected an axis in [0, 1), got 1}}
  %0 = tile.reduce %t axis 1 identities [0.0 : f32] : tensor<4xf32> -> f32 {
  ^bb0(%a: f32, %b: f32):
    tile.yield %a : f32
  }
  return
}

// -----

func.func @reduce_c3_count(%t: tensor<4xf32>) {
  // expected-error @+1 {{expected 1 results, got 2}}
  %0:2 = tile.reduce %t axis 0 identities [0.0 : f32] : tensor<4xf32> -> f32, f32 {
  ^bb0(%a: f32, %b: f32):
    tile.yield %a : f32
  }
  return
}

// -----

func.func @reduce_c3_shape(%t: tensor<4xf32>) {
  // expected-error @+1 {{expected a result of 'f32', got 'tensor<1xf32>'}}
  %0 = tile.reduce %t axis 0 identities [0.0 : f32] : tensor<4xf32> -> tensor<1xf32> {
  ^bb0(%a: f32, %b: f32):
    tile.yield %a : f32
  }
  return
}

// -----

func.func @reduce_c3_element(%t: tensor<4xf32>) {
  // expected-error @+1 {{expected a result of 'f32', got 'f64'}}
  %0 = tile.reduce %t axis 0 identities [0.0 : f32] : tensor<4xf32> -> f64 {
  ^bb0(%a: f32, %b: f32):
    tile.yield %a : f32
  }
  return
}

// -----

func.func @reduce_c4_count(%t: tensor<4xf32>) {
  // expected-error @+1 {{expected 1 identities, got 0}}
  %0 = tile.reduce %t axis 0 identities [] : tensor<4xf32> -> f32 {
  ^bb0(%a: f32, %b: f32):
    tile.yield %a : f32
  }
  return
}

// -----

func.func @reduce_c4_type(%t: tensor<4xf32>) {
  // expected-error @+1 {{expected an identity of 'f32', got 0.000000e+00 : f64}}
  %0 = tile.reduce %t axis 0 identities [0.0] : tensor<4xf32> -> f32 {
  ^bb0(%a: f32, %b: f32):
    tile.yield %a : f32
  }
  return
}

// -----

func.func @reduce_c4_kind(%t: tensor<4xf32>) {
  // expected-error @+1 {{expected an identity of 'f32', got "zero" : f32}}
  %0 = tile.reduce %t axis 0 identities ["zero" : f32] : tensor<4xf32> -> f32 {
  ^bb0(%a: f32, %b: f32):
    tile.yield %a : f32
  }
  return
}

// -----

func.func @reduce_c5_arguments(%t: tensor<4xf32>) {
  // expected-error @+1 {{expected the combiner to take ('f32', 'f32'), got ('f32')}}
  %0 = tile.reduce %t axis 0 identities [0.0 : f32] : tensor<4xf32> -> f32 {
  ^bb0(%a: f32):
    tile.yield %a : f32
  }
  return
}

// -----

func.func @reduce_c5_yield(%t: tensor<4xf32>) {
  // expected-error @+1 {{expected the combiner to yield ('f32'), got ()}}
  %0 = tile.reduce %t axis 0 identities [0.0 : f32] : tensor<4xf32> -> f32 {
  ^bb0(%a: f32, %b: f32):
    tile.yield
  }
  return
}

// -----

func.func @reduce_c6_memory(%t: tensor<4xf32>, %p: !tile.ptr<f32>) {
  // expected-error @+1 {{expected only elementwise operations on scalars in the combiner}}
  %0 = tile.reduce %t axis 0 identities [0.0 : f32] : tensor<4xf32> -> f32 {
  ^bb0(%a: f32, %b: f32):
    // expected-note @+1 {{got 'tile.gather'}}
    %x = tile.gather %p : !tile.ptr<f32>
    tile.yield %x : f32
  }
  return
}

// -----

func.func @reduce_c6_tile(%t: tensor<4xf32>) {
  // expected-error @+1 {{expected only elementwise operations on scalars in the combiner}}
  %0 = tile.reduce %t axis 0 identities [0.0 : f32] : tensor<4xf32> -> f32 {
  ^bb0(%a: f32, %b: f32):
    // expected-note @+1 {{got 'arith.negf'}}
    %x = arith.negf %t : tensor<4xf32>
    tile.yield %a : f32
  }
  return
}

// -----

func.func @yield_c1() {
  // expected-error @+1 {{expects parent op to be one of 'tile.reduce, tile.scan'}}
  tile.yield
}

// -----

func.func @dot_c1(%a: tensor<4x8xf32>, %b: tensor<8xf32>, %c: tensor<4x1xf32>) {
  // expected-error @+1 {{expected operands of rank 2, got 'tensor<8xf32>'}}
  %0 = tile.dot %a, %b, %c : tensor<4x8xf32>, tensor<8xf32> -> tensor<4x1xf32>
  return
}

// -----

func.func @dot_c2(%a: tensor<4x8xf32>, %b: tensor<7x2xf32>, %c: tensor<4x2xf32>) {
  // expected-error @+1 {{expected 8 rows in rhs to match lhs, got 7}}
  %0 = tile.dot %a, %b, %c : tensor<4x8xf32>, tensor<7x2xf32> -> tensor<4x2xf32>
  return
}

// -----

func.func @dot_c3(%a: tensor<4x8xf32>, %b: tensor<8x2xf32>, %c: tensor<2x4xf32>) {
  // expected-error @+1 {{expected an accumulator of shape [4, 2], got [2, 4]}}
  %0 = tile.dot %a, %b, %c : tensor<4x8xf32>, tensor<8x2xf32> -> tensor<2x4xf32>
  return
}

// -----

func.func @dot_c4_mixed(%a: tensor<2x2xf16>, %b: tensor<2x2xbf16>, %c: tensor<2x2xf32>) {
  // expected-error @+1 {{expected elements of 'f16' in rhs to match lhs, got 'bf16'}}
  %0 = tile.dot %a, %b, %c : tensor<2x2xf16>, tensor<2x2xbf16> -> tensor<2x2xf32>
  return
}

// -----

func.func @dot_c4_bits(%a: tensor<2x2xi1>, %b: tensor<2x2xi1>, %c: tensor<2x2xi32>) {
  // expected-error @+1 {{expected floats or integers of 8 bits or more, got 'i1'}}
  %0 = tile.dot %a, %b, %c : tensor<2x2xi1>, tensor<2x2xi1> -> tensor<2x2xi32>
  return
}

// -----

func.func @dot_c4_index(%a: tensor<2x2xindex>, %b: tensor<2x2xindex>, %c: tensor<2x2xindex>) {
  // expected-error @+1 {{expected floats or integers of 8 bits or more, got 'index'}}
  %0 = tile.dot %a, %b, %c : tensor<2x2xindex>, tensor<2x2xindex> -> tensor<2x2xindex>
  return
}

// -----

func.func @dot_c5_narrower(%a: tensor<2x2xf32>, %b: tensor<2x2xf32>, %c: tensor<2x2xf16>) {
  // expected-error @+1 {{expected an accumulator of 'f32' or a wider type of its kind, got 'f16'}}
  %0 = tile.dot %a, %b, %c : tensor<2x2xf32>, tensor<2x2xf32> -> tensor<2x2xf16>
  return
}

// -----

func.func @dot_c5_same_width(%a: tensor<2x2xf16>, %b: tensor<2x2xf16>, %c: tensor<2x2xbf16>) {
  // expected-error @+1 {{expected an accumulator of 'f16' or a wider type of its kind, got 'bf16'}}
  %0 = tile.dot %a, %b, %c : tensor<2x2xf16>, tensor<2x2xf16> -> tensor<2x2xbf16>
  return
}

// -----

func.func @dot_c5_other_kind(%a: tensor<2x2xi8>, %b: tensor<2x2xi8>, %c: tensor<2x2xf32>) {
  // expected-error @+1 {{expected an accumulator of 'i8' or a wider type of its kind, got 'f32'}}
  %0 = tile.dot %a, %b, %c : tensor<2x2xi8>, tensor<2x2xi8> -> tensor<2x2xf32>
  return
}

// -----

func.func @dot_c5_index(%a: tensor<2x2xi8>, %b: tensor<2x2xi8>, %c: tensor<2x2xindex>) {
  // expected-error @+1 {{expected an accumulator of 'i8' or a wider type of its kind, got 'index'}}
  %0 = tile.dot %a, %b, %c : tensor<2x2xi8>, tensor<2x2xi8> -> tensor<2x2xindex>
  return
}

// -----

func.func @scan_c1(%t: tensor<4xf32>, %u: tensor<5xf32>) {
  // expected-error @+1 {{expected every input to have shape [4]}}
  %0 = tile.scan %t, %u axis 0 identities [0.0 : f32] : tensor<4xf32>, tensor<5xf32> -> tensor<4xf32> {
  ^bb0(%a: f32, %b: f32):
    tile.yield %a : f32
  }
  return
}

// -----

func.func @scan_c2(%t: tensor<4xf32>) {
  // expected-error @+1 {{expected an axis in [0, 1), got 1}}
  %0 = tile.scan %t axis 1 identities [0.0 : f32] : tensor<4xf32> -> tensor<4xf32> {
  ^bb0(%a: f32, %b: f32):
    tile.yield %a : f32
  }
  return
}

// -----

func.func @scan_c3(%t: tensor<4xf32>) {
  // expected-error @+1 {{expected a result of 'tensor<4xf32>', got 'tensor<3xf32>'}}
  %0 = tile.scan %t axis 0 identities [0.0 : f32] : tensor<4xf32> -> tensor<3xf32> {
  ^bb0(%a: f32, %b: f32):
    tile.yield %a : f32
  }
  return
}

// -----

func.func @scan_c4(%t: tensor<4xf32>) {
  // expected-error @+1 {{expected an identity of 'f32'}}
  %0 = tile.scan %t axis 0 identities [0 : i32] : tensor<4xf32> -> tensor<4xf32> {
  ^bb0(%a: f32, %b: f32):
    tile.yield %a : f32
  }
  return
}

// -----

func.func @scan_c5(%t: tensor<4xf32>) {
  // expected-error @+1 {{expected the combiner to take ('f32', 'f32')}}
  %0 = tile.scan %t axis 0 identities [0.0 : f32] : tensor<4xf32> -> tensor<4xf32> {
  ^bb0(%a: f32):
    tile.yield %a : f32
  }
  return
}

// -----

func.func @scan_c6(%t: tensor<4xf32>) {
  // expected-error @+1 {{expected only elementwise operations on scalars}}
  %0 = tile.scan %t axis 0 identities [0.0 : f32] : tensor<4xf32> -> tensor<4xf32> {
  ^bb0(%a: f32, %b: f32):
    // expected-note @+1 {{got 'tile.block_id'}}
    %id = tile.block_id 0
    tile.yield %a : f32
  }
  return
}

// -----

func.func @dot_c5_storage_float(%t: tensor<2x2xtf32>) {
  // expected-error @+1 {{expected an accumulator that has arithmetic, got 'tf32'}}
  %0 = tile.dot %t, %t, %t : tensor<2x2xtf32>, tensor<2x2xtf32> -> tensor<2x2xtf32>
  return
}
