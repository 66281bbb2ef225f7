// DEFINE: %{prepare} = --tile-flatten-views --canonicalize --tilecpu-count-loops \
// DEFINE:   --tilecpu-bufferize --tilecpu-limit-fusion
// DEFINE: %{avx512} = +sse2,+avx2,+avx512bw
// RUN: tile-opt %s %{prepare} --tilecpu-pack-panels=features=%{avx512},+amx-bf16 \
// RUN:   --verify-diagnostics | FileCheck %s
// RUN: tile-opt %s %{prepare} --tilecpu-pack-panels=features=%{avx512},+avx512bf16 \
// RUN:   | FileCheck %s --check-prefix=PAIRS
// RUN: tile-opt %s %{prepare} --tilecpu-pack-panels=features=+sse2,+avx2 \
// RUN:   | FileCheck %s --check-prefix=FMA
// RUN: tile-opt %s %{prepare} --tilecpu-pack-panels=cache-bytes=1000 2>&1 \
// RUN:   | FileCheck %s --check-prefix=SMALL --implicit-check-not=find_panel

#apart = #tile.facts<noalias = true>

// Eight trips of 64 fill a run of 256 words.
// CHECK-LABEL: @shared_panels
// CHECK:      scf.for %{{.*}} step %c8
// CHECK:        %[[LHS:.*]], %{{.*}} = tilecpu.find_panel {{.*}} {axes = array<i64: 0>
// CHECK:        %[[RHS:.*]], %{{.*}} = tilecpu.find_panel {{.*}} {axes = array<i64: 1>
// CHECK:        scf.for
// CHECK:          scf.if
// CHECK:            tilecpu.write {{.*}} : tensor<32x64xbf16>
// CHECK:          scf.if
// CHECK:            tilecpu.write {{.*}} strips [32, {{[0-9]+}}] : tensor<32x128xi32>
// CHECK-NEXT:     }
// CHECK-NEXT:   }
// CHECK:        tilecpu.multiply amx %[[LHS]], %[[RHS]] {{.*}} : bf16 -> f32
// PAIRS: tilecpu.multiply pairs {{.*}} strip_width = 64 {{.*}}: bf16 -> f32
// FMA: tilecpu.multiply fma {{.*}} strip_width = 16 {{.*}}: f32 -> f32
// SMALL: remark: not sharing a packed panel: it takes {{[0-9]+}} bytes, and its cache may take 500
tile.kernel @shared_panels(%a: !tile.view<?x?xbf16>, %b: !tile.view<?x?xbf16>,
                           %c: !tile.view<?x?xf32> {tile.facts = #apart}, %n: index) {
  %c0 = arith.constant 0 : index
  %c64 = arith.constant 64 : index
  %i = tile.block_id 0
  %j = tile.block_id 1
  %zero = arith.constant dense<0.0> : tensor<32x128xf32>
  %product = scf.for %k = %c0 to %n step %c64 iter_args(%acc = %zero) -> tensor<32x128xf32> {
    %lhs = tile.load %a[%i, %k] : !tile.view<?x?xbf16> -> tensor<32x64xbf16>
    %rhs = tile.load %b[%k, %j] : !tile.view<?x?xbf16> -> tensor<64x128xbf16>
    %sum = tile.dot %lhs, %rhs, %acc : tensor<32x64xbf16>, tensor<64x128xbf16> -> tensor<32x128xf32>
    scf.yield %sum : tensor<32x128xf32>
  }
  tile.store %product, %c[%i, %j] : tensor<32x128xf32>, !tile.view<?x?xf32>
  tile.return
}

// CHECK-LABEL: @nothing_is_put_off
// CHECK-NOT: find_panel
// CHECK:     scf.for
// CHECK-NOT:   scf.for
// CHECK:       tilecpu.multiply fma
// CHECK:       tile.store
tile.kernel @nothing_is_put_off(%x: !tile.view<?x?xbf16>, %c: !tile.view<?x?xf32>, %n: index) {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %zero = arith.constant dense<0.0> : tensor<4x4xf32>
  %product = scf.for %k = %c0 to %n step %c4 iter_args(%acc = %zero) -> tensor<4x4xf32> {
    %tile = tile.load %x[%c0, %k] : !tile.view<?x?xbf16> -> tensor<4x4xbf16>
    // expected-remark @+4 {{not summing over several trips at once: the loop also uses the accumulator}}
    // expected-remark @+3 {{not using AMX: expected at least 8 rows and columns, got 4 and 4}}
    // expected-remark @+2 {{not sharing the packed lhs: the kernel may write the memory that it comes from}}
    // expected-remark @+1 {{not sharing the packed rhs: the kernel may write the memory that it comes from}}
    %sum = tile.dot %tile, %tile, %acc : tensor<4x4xbf16>, tensor<4x4xbf16> -> tensor<4x4xf32>
    tile.store %sum, %c[%k, %c0] : tensor<4x4xf32>, !tile.view<?x?xf32>
    scf.yield %sum : tensor<4x4xf32>
  }
  tile.return
}
