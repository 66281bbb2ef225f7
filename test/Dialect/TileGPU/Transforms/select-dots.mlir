// RUN: tile-opt %s --tilegpu-select-dots --verify-diagnostics | FileCheck %s
// RUN: tile-opt %s --tilegpu-select-dots=arch=sm_80 | FileCheck %s --check-prefix=OLDER --implicit-check-not=wgmma
// RUN: tile-opt %s --tilegpu-select-dots=arch=sm_75 | FileCheck %s --check-prefix=TURING

// OLDER: tilegpu.mma
// TURING: tilegpu.mma

// CHECK-LABEL: @invariant_and_transposed
// CHECK:      %[[A:.*]] = tilegpu.alloc : !tilegpu.buffer<64x32xf16>
// CHECK-NEXT: tilegpu.write
// CHECK:      scf.for
// CHECK:        %[[B:.*]] = tilegpu.alloc : !tilegpu.buffer<24x32xf16>
// CHECK:        %[[STARTED:.*]] = tilegpu.wgmma %[[A]], %[[B]] transposed
// CHECK-NEXT:   tilegpu.wgmma_wait %[[STARTED]] pending 0 {{.*}} reading %[[A]], %[[B]]
tile.kernel @invariant_and_transposed(%v: !tile.view<?x?xf16>, %i: index) {
  %a = tile.load %v[%i, %i] : !tile.view<?x?xf16> -> tensor<64x32xf16>
  %zero = arith.constant dense<0.0> : tensor<64x24xf32>
  scf.for %k = %i to %i step %i {
    %rows = tile.load %v[%k, %i] : !tile.view<?x?xf16> -> tensor<24x32xf16>
    %b = tile.permute %rows [1, 0] : tensor<24x32xf16> -> tensor<32x24xf16>
    %c = tile.dot %a, %b, %zero : tensor<64x32xf16>, tensor<32x24xf16> -> tensor<64x24xf32>
  }
  tile.return
}

// CHECK-LABEL: @odd_and_narrow
// CHECK:      arith.extf {{.*}} to tensor<5x5xf32>
// CHECK:      tilegpu.fma
// CHECK-NEXT: arith.truncf {{.*}} to tensor<5x5xf16>
tile.kernel @odd_and_narrow(%v: !tile.view<?x?xf16>, %i: index) {
  %a = tile.load %v[%i, %i] : !tile.view<?x?xf16> -> tensor<5x5xf16>
  // expected-remark @+1 {{not using tensor cores in @odd_and_narrow: expected K to be a multiple of 8, got 5}}
  %c = tile.dot %a, %a, %a : tensor<5x5xf16>, tensor<5x5xf16> -> tensor<5x5xf16>
  tile.return
}

// CHECK-LABEL: @few_rows
// CHECK: tilegpu.mma
// TURING-LABEL: @few_rows
// TURING: tilegpu.fma
tile.kernel @few_rows(%v: !tile.view<?x?xbf16>, %i: index) {
  %a = tile.load %v[%i, %i] : !tile.view<?x?xbf16> -> tensor<8x8xbf16>
  %zero = arith.constant dense<0.0> : tensor<8x8xf32>
  // expected-remark @+1 {{not using wgmma in @few_rows: expected M, N and K to be multiples}}
  %c = tile.dot %a, %a, %zero : tensor<8x8xbf16>, tensor<8x8xbf16> -> tensor<8x8xf32>
  tile.return
}
