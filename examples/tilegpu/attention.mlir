// out = softmax(q * transpose(k) * scale) * v for each head, with the schedule written by hand.
// The arrays are heads x length x 128, in bf16.
// Grid: ceil(length of q / 128), heads.
#dense = #tile.facts<align = 16, unit_stride = 2, stride_align = 16, bounded = true, noalias = true>
!heads = !tile.view<?x?x128xbf16>
!block = !tilegpu.buffer<128x128xbf16>
!ring = !tilegpu.ring<!block>
!wide = tensor<128x128xf32>
!narrow = tensor<128x128xbf16>
!rows = tensor<128xf32>

tile.kernel @attention(%q: !heads {tile.facts = #dense}, %k: !heads {tile.facts = #dense},
                       %v: !heads {tile.facts = #dense}, %out: !heads {tile.facts = #dense}, %scale: f32) {
  %c0 = arith.constant 0 : index
  %c128 = arith.constant 128 : index
  %block = tile.block_id 0
  %head = tile.block_id 1
  %row = arith.muli %block, %c128 : index
  %length = tile.extent %k, 1 : !heads
  %queries = tilegpu.ring slots 1 : !ring
  %keys = tilegpu.ring slots 2 : !ring
  %values = tilegpu.ring slots 2 : !ring

  tilegpu.role warps 8 registers 240 {
    %zero = arith.constant dense<0.0> : !wide
    %hidden = arith.constant dense<0xFF800000> : !wide
    %no_max = arith.constant dense<0xFF800000> : !rows
    %no_sum = arith.constant dense<0.0> : !rows
    %scales = tile.broadcast %scale : f32 -> !wide
    %places = tile.iota : tensor<128xi32>
    %query = tilegpu.ring_wait %queries : !ring

    %weighted, %max, %sum = scf.for %start = %c0 to %length step %c128
        iter_args(%acc = %zero, %old_max = %no_max, %old_sum = %no_sum) -> (!wide, !rows, !rows) {
      %key = tilegpu.ring_wait %keys : !ring
      %scoring = tilegpu.wgmma %query, %key transposed, %zero : !block, !block -> !wide
      %raw = tilegpu.wgmma_wait %scoring pending 0 : !wide
      tilegpu.ring_release %keys : !ring

      %left = arith.subi %length, %start : index
      %left32 = arith.index_cast %left : index to i32
      %lefts = tile.broadcast %left32 : i32 -> tensor<128xi32>
      %exists = arith.cmpi slt, %places, %lefts : tensor<128xi32>
      %visible = tile.broadcast %exists : tensor<128xi1> -> tensor<128x128xi1>
      %scaled = arith.mulf %raw, %scales : !wide
      %scores = arith.select %visible, %scaled, %hidden : tensor<128x128xi1>, !wide

      %block_max = tile.reduce %scores axis 1 identities [0xFF800000 : f32] : !wide -> !rows {
      ^bb0(%x: f32, %y: f32):
        %larger = arith.maxnumf %x, %y : f32
        tile.yield %larger : f32
      }
      %new_max = arith.maxnumf %old_max, %block_max : !rows
      %max_column = tile.reshape %new_max : !rows -> tensor<128x1xf32>
      %maxima = tile.broadcast %max_column : tensor<128x1xf32> -> !wide
      %shifted = arith.subf %scores, %maxima : !wide
      %weights = math.exp %shifted : !wide
      %block_sum = tile.reduce %weights axis 1 identities [0.0 : f32] : !wide -> !rows {
      ^bb0(%x: f32, %y: f32):
        %both = arith.addf %x, %y : f32
        tile.yield %both : f32
      }
      %drop = arith.subf %old_max, %new_max : !rows
      %decay = math.exp %drop : !rows
      %new_sum = math.fma %old_sum, %decay, %block_sum : !rows
      %decay_column = tile.reshape %decay : !rows -> tensor<128x1xf32>
      %decays = tile.broadcast %decay_column : tensor<128x1xf32> -> !wide
      %decayed = arith.mulf %acc, %decays : !wide

      %narrow_weights = arith.truncf %weights : !wide to !narrow
      %staged = tilegpu.alloc : !block
      tilegpu.write %narrow_weights, %staged : !narrow, !block
      %value = tilegpu.ring_wait %values : !ring
      %summing = tilegpu.wgmma %staged, %value, %decayed : !block, !block -> !wide
      %new_acc = tilegpu.wgmma_wait %summing pending 0 : !wide reading %staged : !block
      tilegpu.ring_release %values : !ring
      scf.yield %new_acc, %new_max, %new_sum : !wide, !rows, !rows
    }

    %sum_column = tile.reshape %sum : !rows -> tensor<128x1xf32>
    %sums = tile.broadcast %sum_column : tensor<128x1xf32> -> !wide
    %mean = arith.divf %weighted, %sums : !wide
    %result = arith.truncf %mean : !wide to !narrow
    tilegpu.async_store %result, %out[%head, %row, %c0] axes [1, 2] : !narrow, !heads
    tilegpu.async_store_wait
  }

  tilegpu.role warps 4 registers 24 single {
    tilegpu.ring_fill %queries : !ring from %q[%head, %row, %c0] axes [1, 2] : !heads
    scf.for %start = %c0 to %length step %c128 {
      tilegpu.ring_fill %keys : !ring from %k[%head, %start, %c0] axes [1, 2] : !heads
      tilegpu.ring_fill %values : !ring from %v[%head, %start, %c0] axes [1, 2] : !heads
    }
  }
  tile.return
}
