// RUN: tile-opt %s --tile-flatten-views --convert-tilegpu-to-nvvm --cse | FileCheck %s

#row = #tilegpu.layout<lanes = [32: d0 * 4], warps = []>
!row = tensor<128xf32, #row>
#dense = #tile.facts<align = 16, unit_stride = 0, extent_align = 16, noalias = true>

// CHECK: gpu.module @kernels [#nvvm.target<O = 3, chip = "sm_90a", features = "+ptx80">]

// CHECK-LABEL: llvm.func @tilec_sum_of_squares
// CHECK-SAME:    (%{{.*}}: !llvm.ptr<1>, %{{.*}}: i64, %{{.*}}: i64, %{{.*}}: !llvm.ptr<1>, %{{.*}}: i32, %{{.*}}: i32, %{{.*}}: i32)
// CHECK-SAME:    nvvm.reqntid = array<i32: 32, 1, 1>
// CHECK:         griddepcontrol.wait
// CHECK:         ld.global.v4.b32
// CHECK-COUNT-4: arith.mulf {{.*}} fastmath<contract> : f32
// CHECK-COUNT-5: nvvm.shfl.sync bfly
// CHECK-NOT:     nvvm.shfl.sync
// CHECK:         st.relaxed.cta.global.b32
tile.kernel @sum.of.squares(%x: !tile.view<?xf32> {tile.facts = #dense}, %out: !tile.ptr<f32>)
    attributes {tilegpu.warps = 1, tilegpu.shared_bytes = 0} {
  %c0 = arith.constant 0 : index
  %row = tile.load %x[%c0] : !tile.view<?xf32> -> !row
  %squares = arith.mulf %row, %row : !row
  %sum = tile.reduce %squares axis 0 identities [0.0 : f32] : !row -> f32 {
  ^bb0(%a: f32, %b: f32):
    %both = arith.addf %a, %b : f32
    tile.yield %both : f32
  }
  tile.scatter %sum, %out : !tile.ptr<f32>
  tile.return
}

// CHECK-LABEL: llvm.func @tilec_roles
// CHECK:      scf.if
// CHECK-NEXT:   nvvm.setmaxregister increase 232
// CHECK:        nvvm.barrier id = %c1_i32 number_of_threads = %c256_i32
// CHECK:      } else {
// CHECK-NEXT:   nvvm.setmaxregister decrease 40
// CHECK-NOT:    nvvm.barrier
tile.kernel @roles() attributes {tilegpu.shared_bytes = 0} {
  tilegpu.role warps 8 registers 232 {
    tilegpu.barrier
  }
  tilegpu.role warps 4 registers 40 single {
    tilegpu.barrier
  }
  tile.return
}

// CHECK: llvm.mlir.global external constant @tile_launch_description
// CHECK-SAME: sum.of.squares
