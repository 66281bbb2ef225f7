// The softmax of each row of x, for rows of any length.
// Grid: the number of rows.
//
// A row is read in pieces of 4096, keeping a running maximum and sum. The first piece stays in its
// tile, so a row that fits in one is read only once.
tile.kernel @softmax(%x: !tile.view<?x?xf32>, %y: !tile.view<?x?xf32>) {
  %c0 = arith.constant 0 : index
  %c4096 = arith.constant 4096 : index
  %row = tile.block_id 0
  %length = tile.extent %x, 1 : !tile.view<?x?xf32>

  %first = func.call @load_piece(%x, %row, %c0) : (!tile.view<?x?xf32>, index, index) -> tensor<1x4096xf32>
  %first_max = func.call @max(%first) : (tensor<1x4096xf32>) -> f32
  %first_exp = func.call @exp_below(%first, %first_max) : (tensor<1x4096xf32>, f32) -> tensor<1x4096xf32>
  %first_sum = func.call @sum(%first_exp) : (tensor<1x4096xf32>) -> f32

  %max, %sum = scf.for %start = %c4096 to %length step %c4096
      iter_args(%old_max = %first_max, %old_sum = %first_sum) -> (f32, f32) {
    %piece = func.call @load_piece(%x, %row, %start) : (!tile.view<?x?xf32>, index, index) -> tensor<1x4096xf32>
    %piece_max = func.call @max(%piece) : (tensor<1x4096xf32>) -> f32
    %new_max = arith.maxnumf %old_max, %piece_max : f32
    %exp = func.call @exp_below(%piece, %new_max) : (tensor<1x4096xf32>, f32) -> tensor<1x4096xf32>
    %piece_sum = func.call @sum(%exp) : (tensor<1x4096xf32>) -> f32
    %drop = arith.subf %old_max, %new_max : f32
    %decay = math.exp %drop : f32
    %new_sum = math.fma %old_sum, %decay, %piece_sum : f32
    scf.yield %new_max, %new_sum : f32, f32
  }

  %first_drop = arith.subf %first_max, %max : f32
  %first_decay = math.exp %first_drop : f32
  %first_scale = arith.divf %first_decay, %sum : f32
  func.call @store_scaled(%first_exp, %first_scale, %y, %row, %c0)
      : (tensor<1x4096xf32>, f32, !tile.view<?x?xf32>, index, index) -> ()

  %one = arith.constant 1.0 : f32
  %scale = arith.divf %one, %sum : f32
  scf.for %start = %c4096 to %length step %c4096 {
    %piece = func.call @load_piece(%x, %row, %start) : (!tile.view<?x?xf32>, index, index) -> tensor<1x4096xf32>
    %exp = func.call @exp_below(%piece, %max) : (tensor<1x4096xf32>, f32) -> tensor<1x4096xf32>
    func.call @store_scaled(%exp, %scale, %y, %row, %start)
        : (tensor<1x4096xf32>, f32, !tile.view<?x?xf32>, index, index) -> ()
  }
  tile.return
}

func.func private @load_piece(%x: !tile.view<?x?xf32>, %row: index, %start: index) -> tensor<1x4096xf32> {
  %minus_infinity = arith.constant 0xFF800000 : f32
  %piece = tile.load %x[%row, %start] padding %minus_infinity : !tile.view<?x?xf32> -> tensor<1x4096xf32>
  return %piece : tensor<1x4096xf32>
}

// Never below the least finite number, so that a piece of nothing but -inf gives zeros, not NaN.
func.func private @max(%piece: tensor<1x4096xf32>) -> f32 {
  %maxima = tile.reduce %piece axis 1 identities [0xFF800000 : f32] : tensor<1x4096xf32> -> tensor<1xf32> {
  ^bb0(%a: f32, %b: f32):
    %larger = arith.maxnumf %a, %b : f32
    tile.yield %larger : f32
  }
  %max = tile.reshape %maxima : tensor<1xf32> -> f32
  %least = arith.constant 0xFF7FFFFF : f32
  %finite = arith.maxnumf %max, %least : f32
  return %finite : f32
}

func.func private @sum(%piece: tensor<1x4096xf32>) -> f32 {
  %sums = tile.reduce %piece axis 1 identities [0.0 : f32] : tensor<1x4096xf32> -> tensor<1xf32> {
  ^bb0(%a: f32, %b: f32):
    %both = arith.addf %a, %b : f32
    tile.yield %both : f32
  }
  %sum = tile.reshape %sums : tensor<1xf32> -> f32
  return %sum : f32
}

func.func private @exp_below(%piece: tensor<1x4096xf32>, %max: f32) -> tensor<1x4096xf32> {
  %maxima = tile.broadcast %max : f32 -> tensor<1x4096xf32>
  %shifted = arith.subf %piece, %maxima : tensor<1x4096xf32>
  %exp = math.exp %shifted : tensor<1x4096xf32>
  return %exp : tensor<1x4096xf32>
}

func.func private @store_scaled(%piece: tensor<1x4096xf32>, %scale: f32, %y: !tile.view<?x?xf32>,
                                %row: index, %start: index) {
  %scales = tile.broadcast %scale : f32 -> tensor<1x4096xf32>
  %scaled = arith.mulf %piece, %scales : tensor<1x4096xf32>
  tile.store %scaled, %y[%row, %start] : tensor<1x4096xf32>, !tile.view<?x?xf32>
  return
}
