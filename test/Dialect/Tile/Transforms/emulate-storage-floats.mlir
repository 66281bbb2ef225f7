// RUN: tile-opt %s --tile-flatten-views --tile-emulate-storage-floats | FileCheck %s
// RUN: not tile-opt %s --tile-emulate-storage-floats 2>&1 | FileCheck %s --check-prefix=EARLY
// EARLY: needs tile-flatten-views to run first

// CHECK: tile.kernel @carriers(%{{.*}}: !tile.ptr<i8>, %{{.*}}: !tile.ptr<f32>)
// CHECK-SAME: type = !tile.ptr<f8E5M2>
// CHECK-SAME: type = !tile.ptr<tf32>
// CHECK-NOT: {{f8E5M2|tf32}}
// CHECK: arith.constant 60 : i8
// CHECK: arith.constant 1.500000e+00 : f32
// CHECK: tile.dot %{{.*}} : tensor<2x2xf16>, tensor<2x2xf16> -> tensor<2x2xf32>
// CHECK-NOT: {{f8E5M2|tf32}}
tile.kernel @carriers(%byte: !tile.ptr<f8E5M2>, %word: !tile.ptr<tf32>) {
  %one = arith.constant 1.0 : f8E5M2
  %more = arith.constant 1.5 : tf32
  tile.scatter %one, %byte : !tile.ptr<f8E5M2>
  tile.scatter %more, %word : !tile.ptr<tf32>
  %ones = tile.broadcast %one : f8E5M2 -> tensor<2x2xf8E5M2>
  %zeros = arith.constant dense<0.0> : tensor<2x2xf32>
  %product = tile.dot %ones, %ones, %zeros : tensor<2x2xf8E5M2>, tensor<2x2xf8E5M2> -> tensor<2x2xf32>
  tile.return
}
