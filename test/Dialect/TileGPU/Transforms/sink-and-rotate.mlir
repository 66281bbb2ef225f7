// RUN: tile-opt %s --tilegpu-sink-waits | FileCheck %s --check-prefix=SINK
// RUN: tile-opt %s --tilegpu-rotate-loops | FileCheck %s --check-prefix=ROTATE

!buffer = !tilegpu.buffer<128x64xf16>
!square = !tilegpu.buffer<64x64xf16>
!sums = tensor<128x64xf32>

// SINK-LABEL: @independent
// SINK:      %[[FIRST:.*]] = tilegpu.wgmma %
// SINK-NEXT: %[[SECOND:.*]] = tilegpu.wgmma %
// SINK-NEXT: tilegpu.wgmma_wait %[[FIRST]] pending 1
// SINK-NEXT: math.exp
// SINK-NEXT: tilegpu.wgmma_wait %[[SECOND]] pending 0
// SINK-NEXT: arith.mulf
tile.kernel @independent() attributes {tilegpu.warps = 8} {
  %a = tilegpu.alloc : !buffer
  %b = tilegpu.alloc : !square
  %zero = arith.constant dense<0.0> : !sums
  %0 = tilegpu.wgmma %a, %b, %zero : !buffer, !square -> !sums
  %first = tilegpu.wgmma_wait %0 pending 0 : !sums
  %1 = tilegpu.wgmma %a, %b transposed, %zero : !buffer, !square -> !sums
  %second = tilegpu.wgmma_wait %1 pending 0 : !sums
  %power = math.exp %first : !sums
  %product = arith.mulf %power, %second : !sums
  tile.return
}

// ROTATE-LABEL: @chained
// ROTATE:      scf.if
// ROTATE:        tilegpu.wgmma %
// ROTATE:        math.exp
// ROTATE-NEXT:   arith.truncf
// ROTATE:        scf.for
// ROTATE-NEXT:     %[[SCORES:.*]] = tilegpu.wgmma %
// ROTATE-NEXT:     %[[SUM:.*]] = tilegpu.wgmma %
// ROTATE-NEXT:     tilegpu.wgmma_wait %[[SCORES]] pending 1
// ROTATE-NEXT:     arith.negf
// ROTATE-NEXT:     tilegpu.wgmma_wait %[[SUM]] pending 0
// ROTATE-NEXT:     math.exp
// ROTATE-NEXT:     arith.truncf
// ROTATE:        }
// ROTATE-NEXT:   tilegpu.wgmma %
tile.kernel @chained(%i: index, %n: index) {
  tilegpu.role warps 8 {
    %a = tilegpu.alloc : !buffer
    %b = tilegpu.alloc : !square
    %zero = arith.constant dense<0.0> : !sums
    %last = scf.for %k = %i to %n step %i iter_args(%acc = %zero) -> !sums {
      %0 = tilegpu.wgmma %a, %b, %zero : !buffer, !square -> !sums
      %scores = tilegpu.wgmma_wait %0 pending 0 : !sums
      %negated = arith.negf %scores : !sums
      %power = math.exp %negated : !sums
      %weights = arith.truncf %power : !sums to tensor<128x64xf16>
      %1 = tilegpu.wgmma %weights, %b, %acc : tensor<128x64xf16>, !square -> !sums
      %sum = tilegpu.wgmma_wait %1 pending 0 : !sums
      scf.yield %sum : !sums
    }
  }
  tile.return
}
