// RUN: tile-opt %s --split-input-file --tile-flatten-views --convert-tilegpu-to-nvvm=arch=sm_80 --verify-diagnostics

// expected-error @+1 {{expected its shared memory to be allocated}}
tile.kernel @unplanned() attributes {tilegpu.warps = 1} {
  tile.return
}

// -----

tile.kernel @unplaced() attributes {tilegpu.warps = 1, tilegpu.shared_bytes = 1024} {
  // expected-error @+1 {{expected its shared memory to be allocated}}
  %buffer = tilegpu.alloc : !tilegpu.buffer<8x8xf32>
  tile.return
}

// -----

tile.kernel @unscheduled() attributes {tilegpu.warps = 1, tilegpu.shared_bytes = 0} {
  // expected-error @+1 {{expected to have been replaced by tilegpu-schedule-grid}}
  %x = tile.block_id 0
  tile.return
}

// -----

tile.kernel @no_layout() attributes {tilegpu.warps = 1, tilegpu.shared_bytes = 0} {
  // expected-error @+1 {{expected a tile with a layout}}
  %x = tile.iota : tensor<8xi32>
  tile.return
}

// -----

tile.kernel @older_chip() attributes {tilegpu.warps = 1, tilegpu.shared_bytes = 0} {
  // expected-error @+1 {{expected sm_90a, got sm_80}}
  tilegpu.async_fence
  tile.return
}
