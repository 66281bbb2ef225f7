// RUN: tile-opt %s --split-input-file --verify-diagnostics

func.func @print_c1_letter(%x: i32) {
  // expected-error @+1 {{expected conversions like}}
  tile.print "%n", %x : i32
  return
}

// -----

func.func @print_c1_width(%x: i32) {
  // expected-error @+1 {{expected conversions like}}
  tile.print "%1000d", %x : i32
  return
}

// -----

func.func @print_c1_null() {
  // expected-error @+1 {{expected conversions like}}
  tile.print "a\00b"
  return
}

// -----

func.func @print_c2(%x: i32) {
  // expected-error @+1 {{expected 2 values, got 1}}
  tile.print "%d%% %d", %x : i32
  return
}

// -----

func.func @print_c3(%x: f32) {
  // expected-error @+1 {{expected f64 for %f, got 'f32'}}
  tile.print "%f", %x : f32
  return
}

// -----

func.func @assert_c1(%x: i32) {
  // expected-error @+1 {{must be scalar or statically shaped, non-empty tile of i1}}
  tile.assert %x, "no" : i32
  return
}
