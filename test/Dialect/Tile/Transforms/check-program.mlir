// RUN: tile-opt %s --tile-check-program --split-input-file --verify-diagnostics

// At the limits, and accepted.
tile.kernel @largest(%v: !tile.view<?x?x?x?x?x?x?x?xf32>, %x: f32, %from: i8, %to: i8) {
  %0 = tile.broadcast %x : f32 -> tensor<8x8x8x8x8x8x8x8xf32>
  %1 = arith.truncf %x to_nearest_even : f32 to f16
  %step = arith.constant 200 : i8
  scf.for unsigned %i = %from to %to step %step : i8 {
  }
  tile.return
}

// -----

// expected-error @+1 {{expected at least one 'tile.kernel'}}
module {
  func.func @helper() {
    return
  }
}

// -----

// expected-error @+1 {{is neither a kernel nor a helper function}}
%0 = arith.constant 0 : i32

// -----

// expected-error @+1 {{is neither a kernel nor a helper function}}
module {}
tile.kernel @k() {
  tile.return
}

// -----

// expected-error @+1 {{expected a body of one block}}
func.func private @declared()

// -----

// expected-error @+1 {{expected a body of one block}}
func.func @branches() {
  cf.br ^next
^next:
  return
}

// -----

tile.kernel @other_dialect(%x: f32) {
  // expected-error @+1 {{cannot be used in a tile program}}
  %0 = vector.broadcast %x : f32 to vector<4xf32>
  tile.return
}

// -----

tile.kernel @other_control_flow() {
  // expected-error @+1 {{cannot be used in a tile program}}
  scf.execute_region {
    scf.yield
  }
  tile.return
}

// -----

tile.kernel @poison() {
  // expected-error @+1 {{cannot be used in a tile program}}
  %0 = ub.poison : f32
  tile.return
}

// -----

tile.kernel @nested_module() {
  // expected-error @+1 {{cannot be used in a tile program}}
  builtin.module {}
  tile.return
}

// -----

tile.kernel @rounding(%x: f32) {
  // expected-error @+1 {{must round to nearest even in a tile program}}
  %0 = arith.truncf %x toward_zero : f32 to f16
  tile.return
}

// -----

tile.kernel @sparse_constant() {
  // expected-error @+1 {{must be a number or dense in a tile program}}
  %0 = arith.constant sparse<[[0]], [1.0]> : tensor<4xf32>
  tile.return
}

// -----

tile.kernel @odd_width(%n: i8) {
  // expected-error @+1 {{f8E5M2 or pointers, got 'i7'}}
  %0 = arith.trunci %n : i8 to i7
  tile.return
}

// -----

tile.kernel @vector() {
  // expected-error @+1 {{got 'vector<4xf32>'}}
  %0 = arith.constant dense<0.0> : vector<4xf32>
  tile.return
}

// -----

tile.kernel @empty_tile() {
  // expected-error @+1 {{got 'tensor<0xf32>'}}
  %0 = arith.constant dense<> : tensor<0xf32>
  tile.return
}

// -----

tile.kernel @encoding(%x: f32) {
  // expected-error @+1 {{expected a tile with no encoding}}
  %0 = tile.broadcast %x : f32 -> tensor<4xf32, "mine">
  tile.return
}

// -----

tile.kernel @tile_rank(%x: f32) {
  // expected-error @+1 {{expected a rank of at most 8}}
  %0 = tile.reshape %x : f32 -> tensor<1x1x1x1x1x1x1x1x1xf32>
  tile.return
}

// -----

// expected-error @+1 {{expected a rank of at most 8}}
tile.kernel @view_rank(%v: !tile.view<?x?x?x?x?x?x?x?x?xf32>) {
  tile.return
}

// -----

tile.kernel @tile_size() {
  // expected-error @+1 {{expected a tile of at most 16777216 elements}}
  %0 = tile.iota : tensor<16777217xi32>
  tile.return
}

// -----

// expected-error @+1 {{got 'tensor<?xf32>'}}
func.func @helper_argument(%t: tensor<?xf32>) {
  return
}

// -----

tile.kernel @zero_step(%n: index) {
  %c0 = arith.constant 0 : index
  // expected-error @+1 {{expected a positive step, got 0}}
  scf.for %i = %c0 to %n step %c0 {
  }
  tile.return
}

// -----

tile.kernel @negative_step(%n: i8) {
  %step = arith.constant 200 : i8
  // expected-error @+1 {{expected a positive step, got -56}}
  scf.for %i = %n to %n step %step : i8 {
  }
  tile.return
}

// -----

tile.kernel @make_view_c2(%p: !tile.ptr<f32>) {
  %c3 = arith.constant 3 : index
  // expected-error @+1 {{expected extent 4 to match the type, got 3}}
  %0 = tile.make_view %p extents [%c3] strides [%c3] : !tile.view<4xf32>
  tile.return
}

// -----

tile.kernel @k() {
  tile.return
}
func.func @ping() {
  call @pong() : () -> ()
  return
}
func.func @pong() {
  // expected-error @+1 {{calls @ping recursively; helpers may not recurse}}
  call @ping() : () -> ()
  return
}

// -----

// expected-error @+1 {{expected arguments ('!tile.ptr<f32>', 'index', 'index') to match its interface, got ('!tile.ptr<f32>')}}
tile.kernel @short(%p: !tile.ptr<f32>)
    attributes {tile.interface = #tile.interface<"short"(<name = "v", type = !tile.view<?xf32>>)>} {
  tile.return
}

// -----

// expected-note @+1 {{the first variant is here}}
tile.kernel @fast(%x: f32) attributes {tile.variant_of = "k"} {
  tile.return
}
// expected-error @+1 {{expected parameters ('f32') like every variant of "k", got ()}}
tile.kernel @k() {
  tile.return
}

// -----

tile.kernel @storage_float(%x: f8E5M2) {
  // expected-error @+1 {{cannot compute in 'f8E5M2'; convert to a wider float first}}
  %0 = arith.addf %x, %x : f8E5M2
  tile.return
}
