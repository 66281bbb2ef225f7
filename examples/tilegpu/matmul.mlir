// c = a * b for bf16 matrices, with the schedule written by hand: 192 x 192 tiles, three warpgroups
// that multiply and one thread that feeds them. The compiler adds only layouts and addresses.
// Grid: ceil(M / 192), ceil(N / 192).
#dense = #tile.facts<align = 16, unit_stride = 1, stride_align = 16, extent_align = 16, bounded = true, noalias = true>
!matrix = !tile.view<?x?xbf16>
!lhs = !tilegpu.buffer<192x64xbf16>
!rhs = !tilegpu.buffer<64x192xbf16>
!ring = !tilegpu.ring<!lhs, !rhs>
!sums = tensor<192x192xf32>

tile.kernel @matmul(%a: !matrix {tile.facts = #dense}, %b: !matrix {tile.facts = #dense},
                    %c: !matrix {tile.facts = #dense}) {
  %c0 = arith.constant 0 : index
  %c64 = arith.constant 64 : index
  %c192 = arith.constant 192 : index
  %depth = tile.extent %a, 1 : !matrix
  %ring = tilegpu.ring slots 4 : !ring

  tilegpu.role warps 12 registers 160 {
    tilegpu.grid_loop {
    ^bb0(%point: index):
      %zero = arith.constant dense<0.0> : !sums
      %running = scf.for %k = %c0 to %depth step %c64 iter_args(%acc = %zero) -> !sums {
        %lhs, %rhs = tilegpu.ring_wait %ring : !ring
        %started = tilegpu.wgmma %lhs, %rhs, %acc : !lhs, !rhs -> !sums
        // The product before this one has finished, so its slot is free.
        %next = tilegpu.wgmma_wait %started pending 1 : !sums
        %later = arith.cmpi ne, %k, %c0 : index
        scf.if %later {
          tilegpu.ring_release %ring : !ring
        }
        scf.yield %next : !sums
      }
      %product = tilegpu.wgmma_wait %running pending 0 : !sums
      tilegpu.ring_release %ring : !ring

      %i = tile.block_id 0
      %j = tile.block_id 1
      %row = arith.muli %i, %c192 : index
      %column = arith.muli %j, %c192 : index
      %result = arith.truncf %product : !sums to tensor<192x192xbf16>
      tilegpu.async_store %result, %c[%row, %column] axes [0, 1] : tensor<192x192xbf16>, !matrix
    }
    tilegpu.async_store_wait
  }

  tilegpu.role warps 4 registers 32 single {
    tilegpu.grid_loop {
    ^bb0(%point: index):
      %i = tile.block_id 0
      %j = tile.block_id 1
      %row = arith.muli %i, %c192 : index
      %column = arith.muli %j, %c192 : index
      scf.for %k = %c0 to %depth step %c64 {
        tilegpu.ring_fill %ring : !ring from %a[%row, %k] axes [0, 1] : !matrix,
                                             %b[%k, %column] axes [0, 1] : !matrix
      }
    }
  }
  tile.return
}
