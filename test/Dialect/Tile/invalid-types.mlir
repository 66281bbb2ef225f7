// RUN: tile-opt %s --split-input-file --verify-diagnostics

// expected-error @+1 {{or f8E5M2, got '!tile.ptr<f32>'}}
func.func private @pointer_to_pointer(!tile.ptr<!tile.ptr<f32>>)

// -----

// expected-error @+1 {{expected elements of i1, i8, i16, i32, i64, index, f16, bf16, f32, f64, tf32, f8E4M3FN or f8E5M2, got 'i7'}}
func.func private @odd_width(!tile.ptr<i7>)

// -----

// expected-error @+1 {{got 'ui8'}}
func.func private @unsigned(!tile.view<?xui8>)

// -----

// expected-error @+1 {{got 'tensor<4xf32>'}}
func.func private @view_of_tiles(!tile.view<?xtensor<4xf32>>)

// -----

// expected-error @+1 {{expected non-function type}}
func.func private @negative_extent(!tile.view<-1xf32>)

// -----

// expected-error @+1 {{invalid dimension}}
func.func private @extent_past_63_bits(!tile.view<9223372036854775808xf32>)

// -----

func.func @dynamic_tile(%x: f32) {
  // expected-error @+1 {{must be statically shaped, non-empty tile of numbers or pointers, but got 'tensor<?xf32>'}}
  %0 = tile.broadcast %x : f32 -> tensor<?xf32>
  return
}

// -----

func.func @empty_tile(%x: f32) {
  // expected-error @+1 {{but got 'tensor<4x0xf32>'}}
  %0 = tile.broadcast %x : f32 -> tensor<4x0xf32>
  return
}

// -----

func.func @tile_of_rank_0(%x: f32) {
  // expected-error @+1 {{but got 'tensor<f32>'}}
  %0 = tile.reshape %x : f32 -> tensor<f32>
  return
}

// -----

func.func @unranked_tile(%x: f32) {
  // expected-error @+1 {{but got 'tensor<*xf32>'}}
  %0 = tile.reshape %x : f32 -> tensor<*xf32>
  return
}

// -----

func.func @count_wraps_to_1(%x: f32) {
  // expected-error @+1 {{but got 'tensor<274177x67280421310721xf32>'}}
  %0 = tile.reshape %x : f32 -> tensor<274177x67280421310721xf32>
  return
}

// -----

// expected-error @+1 {{expected an alignment that is a power of two up to 4096, got 24}}
tile.kernel @odd_alignment(%v: !tile.view<?xf32> {tile.facts = #tile.facts<align = 24>}) {
  tile.return
}

// -----

// expected-error @+1 {{up to 4096, got 0}}
tile.kernel @zero_alignment(%v: !tile.view<?xf32> {tile.facts = #tile.facts<stride_align = 0>}) {
  tile.return
}

// -----

// expected-error @+1 {{up to 4096, got 8192}}
tile.kernel @large_alignment(%v: !tile.view<?xf32> {tile.facts = #tile.facts<unit_stride = 0, extent_align = 8192>}) {
  tile.return
}

// -----

// expected-error @+1 {{expected unit_stride beside extent_align}}
tile.kernel @extent_of_no_axis(%v: !tile.view<?xf32> {tile.facts = #tile.facts<extent_align = 16>}) {
  tile.return
}

// -----

// expected-error @+1 {{has unknown attribute "tile.fast"}}
tile.kernel @unknown_attribute() attributes {tile.fast} {
  tile.return
}

// -----

// expected-error @+1 {{has unknown argument attribute "tile.fact"}}
tile.kernel @unknown_argument_attribute(%p: !tile.ptr<f32> {tile.fact}) {
  tile.return
}

// -----

// expected-error @+1 {{expected "tile.interface" to be a #tile.interface, got "k"}}
tile.kernel @interface_kind() attributes {tile.interface = "k"} {
  tile.return
}

// -----

// expected-error @+1 {{expected "tile.variant_of" to be a string, got @k}}
tile.kernel @variant_kind() attributes {tile.variant_of = @k} {
  tile.return
}

// -----

// expected-error @+1 {{expected a number, pointer or view, got 'none'}}
#tile_parameter = #tile.parameter<name = "x", type = none>

// -----

// expected-error @+1 {{expected facts only on a view or pointer, got 'i32'}}
#scalar_facts = #tile.parameter<name = "x", type = i32, facts = <align = 4>>
