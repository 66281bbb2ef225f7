// RUN: tile-opt %s --tilecpu-allocate-arena | FileCheck %s --implicit-check-not=tilecpu.alloc

// `first` and `third` share the bytes from 64; `second` is live beside both.
// CHECK-LABEL: @dead_memory_is_reused
// CHECK: %[[ARENA:.*]] = tilecpu.arena 1280 zeroed 64
// CHECK: tile.offset %[[ARENA]], %c256
// CHECK: tile.offset %[[ARENA]], %c64
// CHECK: tile.offset %[[ARENA]], %c192
// CHECK: tile.offset %[[ARENA]], %c64
tile.kernel @dead_memory_is_reused(%i: index) {
  %state = tilecpu.alloc 8 kept zeroed
  %panels = tilecpu.alloc 1024 kept
  %first = tilecpu.alloc 100
  %second = tilecpu.alloc 64
  tilecpu.store_lanes %i, %first[%i] : index, <i8>
  %third = tilecpu.alloc 128
  tilecpu.store_lanes %i, %second[%i] : index, <i8>
  tilecpu.store_lanes %i, %third[%i] : index, <i8>
  tile.return
}

// CHECK-LABEL: @next_trip_still_needs_it
// CHECK: tilecpu.arena 128 zeroed 0
tile.kernel @next_trip_still_needs_it(%i: index, %n: index) {
  %outer = tilecpu.alloc 64
  %inside = tile.offset %outer, %i : !tile.ptr<i8>, index
  scf.for %k = %i to %n step %i {
    %old = tilecpu.load_lanes %inside[%k] : <i8> -> index
    %inner = tilecpu.alloc 64
    tilecpu.store_lanes %old, %inner[%k] : index, <i8>
  }
  tile.return
}
