// RUN: tile-opt %s --tilegpu-choose-warps | FileCheck %s

// CHECK: @scalars() attributes {tilegpu.warps = 1
tile.kernel @scalars() {
  tile.return
}

// CHECK: @row() attributes {tilegpu.warps = 8
tile.kernel @row() {
  %row = tile.iota : tensor<4096xi32>
  tile.return
}

// CHECK: @given() attributes {tilegpu.warps = 3
tile.kernel @given() attributes {tilegpu.warps = 3} {
  %row = tile.iota : tensor<4096xi32>
  tile.return
}

// CHECK: @three_warpgroups() attributes {tilegpu.warps = 12
tile.kernel @three_warpgroups() {
  %a = tilegpu.alloc : !tilegpu.buffer<192x16xf16>
  %zero = arith.constant dense<0.0> : tensor<192x192xf32>
  %c = tilegpu.wgmma %a, %a transposed, %zero
      : !tilegpu.buffer<192x16xf16>, !tilegpu.buffer<192x16xf16> -> tensor<192x192xf32>
  tile.return
}

// CHECK: @reduced_row() attributes {tilegpu.warps = 4
tile.kernel @reduced_row() {
  %row = tile.iota : tensor<4096xi32>
  %sum = tile.reduce %row axis 0 identities [0 : i32] : tensor<4096xi32> -> i32 {
  ^bb0(%a: i32, %b: i32):
    %both = arith.addi %a, %b : i32
    tile.yield %both : i32
  }
  tile.return
}
