// RUN: tile-opt %s --tile-check-program=allow-dialect=tilegpu --split-input-file --verify-diagnostics
// RUN: not tile-opt %s --tile-check-program --split-input-file 2>&1 | FileCheck %s

// CHECK: error: 'tilegpu.alloc' op cannot be used in a tile program
tile.kernel @allowed(%x: f32) {
  %0 = tilegpu.alloc : !tilegpu.buffer<64x32xf16>
  %1 = tile.broadcast %x : f32 -> tensor<32xf32, #tilegpu.layout<lanes = [32: d0 * 1], warps = [4: copy]>>
  tile.return
}

// -----

tile.kernel @other_dialect() {
  // expected-error @+1 {{cannot be used in a tile program}}
  %0 = ub.poison : f32
  tile.return
}

// -----

tile.kernel @other_encoding(%x: f32) {
  // expected-error @+1 {{expected a tile with no encoding}}
  %0 = tile.broadcast %x : f32 -> tensor<4xf32, "mine">
  tile.return
}
