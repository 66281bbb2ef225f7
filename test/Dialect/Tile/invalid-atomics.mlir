// RUN: tile-opt %s --split-input-file --verify-diagnostics

func.func @atomic_c1(%p: !tile.ptr<i32>, %x: i64) {
  // expected-error @+1 {{values has the type that the pointers point to}}
  %0 = "tile.atomic"(%p, %x) <{kind = 0 : i32, order = 0 : i32, scope = 1 : i32}> : (!tile.ptr<i32>, i64) -> i32
  return
}

// -----

func.func @atomic_c2(%p: !tile.ptr<f16>, %x: f16) {
  // expected-error @+1 {{or f16 or bf16 to add, got 'f16'}}
  %0 = tile.atomic max %p, %x relaxed device : !tile.ptr<f16>
  return
}

// -----

func.func @atomic_c3(%p: !tile.ptr<f32>, %x: f32) {
  // expected-error @+1 {{expected integers for 'xor', got 'f32'}}
  %0 = tile.atomic xor %p, %x relaxed device : !tile.ptr<f32>
  return
}

// -----

func.func @atomic_cas_c1(%p: !tile.ptr<i32>, %x: i64) {
  // expected-error @+1 {{expected has the type that the pointers point to}}
  %0 = "tile.atomic_cas"(%p, %x, %x) <{order = 0 : i32, scope = 1 : i32}> : (!tile.ptr<i32>, i64, i64) -> i32
  return
}

// -----

func.func @atomic_cas_c2(%p: !tile.ptr<i8>, %x: i8) {
  // expected-error @+1 {{expected i32, i64, f32 or f64, got 'i8'}}
  %0 = tile.atomic_cas %p, %x, %x relaxed device : !tile.ptr<i8>
  return
}

// -----

func.func @atomic_load_c1(%p: !tile.ptr<i32>, %mask: tensor<4xi1>) {
  // expected-error @+1 {{mask is i1 in the shape of the pointers}}
  %0 = "tile.atomic_load"(%p, %mask) <{order = 0 : i32, scope = 1 : i32}> : (!tile.ptr<i32>, tensor<4xi1>) -> i32
  return
}

// -----

func.func @atomic_load_c2(%p: !tile.ptr<i32>) {
  // expected-error @+1 {{expected relaxed or acquire, got release}}
  %0 = tile.atomic_load %p release device : !tile.ptr<i32>
  return
}

// -----

func.func @atomic_store_c1(%p: !tile.ptr<i32>, %x: i64) {
  // expected-error @+1 {{values has the type that the pointers point to}}
  "tile.atomic_store"(%x, %p) <{order = 0 : i32, scope = 1 : i32}> : (i64, !tile.ptr<i32>) -> ()
  return
}

// -----

func.func @atomic_store_c2(%p: !tile.ptr<i32>, %x: i32) {
  // expected-error @+1 {{expected relaxed or release, got acq_rel}}
  tile.atomic_store %x, %p acq_rel device : !tile.ptr<i32>
  return
}
