// RUN: tile-opt %s --tile-check-program --split-input-file --verify-diagnostics

func.func @helper() {
  return
}
tile.kernel @spawn_c1(%n: index) {
  // expected-error @+1 {{expected the name of a kernel, got @helper}}
  tile.spawn @helper[%n, %n, %n]()
  tile.return
}

// -----

tile.kernel @spawn_c1_types(%n: index, %x: f32) {
  // expected-error @+1 {{expected arguments ('index', 'f32') for @spawn_c1_types, got ('index')}}
  tile.spawn after @spawn_c1_types[%n, %n, %n](%n) : (index)
  tile.return
}

// -----

// expected-error @+1 {{expected "tile.max_tasks" to be an i64 from 1 to 1073741824 on a kernel, got 0}}
tile.kernel @no_room() attributes {tile.max_tasks = 0} {
  tile.return
}

// -----

tile.kernel @cluster_barrier_c1() {
  // expected-error @+1 {{attribute 'size' failed to satisfy constraint}}
  tile.cluster_barrier 9
  tile.return
}

// -----

tile.kernel @critical_c1(%lock: !tile.ptr<i32>) {
  // expected-error @+1 {{expected the scope device or system, got block}}
  tile.critical %lock block {
  }
  tile.return
}

// -----

tile.kernel @critical_c2(%lock: !tile.ptr<i32>, %x: f32) {
  // expected-error @+1 {{expected 'tile.unlock' to give ('i32'), got ('f32')}}
  %0 = tile.critical %lock device -> i32 {
    tile.unlock %x : f32
  }
  tile.return
}

// -----

tile.kernel @critical_c3(%lock: !tile.ptr<i32>, %if: i1) {
  // expected-note @+1 {{the lock is taken here}}
  tile.critical %lock device {
    scf.if %if {
      // expected-error @+1 {{could deadlock inside a critical section}}
      tile.grid_barrier
    }
  }
  tile.return
}

// -----

tile.kernel @unlock_c1() {
  scf.execute_region {
    // expected-error @+1 {{expects parent op 'tile.critical'}}
    tile.unlock
  }
  tile.return
}

// -----

func.func @lock(%lock: !tile.ptr<i32>) {
  // expected-error @+1 {{could deadlock inside a critical section}}
  tile.critical %lock device {
  }
  return
}
tile.kernel @through_a_helper(%first: !tile.ptr<i32>, %second: !tile.ptr<i32>) {
  // expected-note @+1 {{the lock is taken here}}
  tile.critical %first system {
    func.call @lock(%second) : (!tile.ptr<i32>) -> ()
  }
  tile.return
}

// -----

func.func @wait() {
  // expected-error @+1 {{could deadlock with a barrier of another kind or size}}
  tile.cluster_barrier 2
  return
}
tile.kernel @grid_barrier_c2() {
  // expected-note @+1 {{the other is here}}
  tile.cluster_barrier 4
  func.call @wait() : () -> ()
  tile.return
}

// -----

tile.kernel @waits() {
  // expected-error @+1 {{cannot be in a kernel that is spawned}}
  tile.grid_barrier
  tile.return
}
tile.kernel @grid_barrier_c1(%n: index) {
  // expected-note @+1 {{the spawn is here}}
  tile.spawn @waits[%n, %n, %n]()
  tile.return
}

// -----

// expected-error @-2 {{expected a kernel that is not private}}
tile.kernel private @hidden() {
  tile.return
}

// -----

tile.kernel @enter_gate_c1() {
  // expected-error @below {{attribute 'admitted' failed to satisfy constraint}}
  %turn = tile.enter_gate 0
  tile.return
}

// -----

tile.kernel @leave_gate_c1(%turn: i64) {
  // expected-error @below {{must be 32-bit signless integer}}
  "tile.leave_gate"(%turn) : (i64) -> ()
  tile.return
}

// -----

// expected-error @below {{to be an i64 from 0 to}}
tile.kernel @admits_too_few() attributes {tile.desynchronize = -1} {
  tile.return
}

// -----

tile.kernel @cluster_barrier_c2() {
  // expected-note @below {{the other is here}}
  tile.grid_barrier
  // expected-error @below {{could deadlock with a barrier of another kind or size}}
  tile.cluster_barrier 2
  tile.return
}
