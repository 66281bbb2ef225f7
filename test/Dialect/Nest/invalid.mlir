// RUN: tile-opt %s --split-input-file --verify-diagnostics

// expected-error @below {{expected argument 0 to be a number or view}}
nest.program @program_c1(%p: !tile.ptr<f32>) {
  nest.yield
}

// -----

// expected-error @below {{expected no results}}
nest.program @program_c2(%x: !tile.view<?xf32>) {
  nest.yield %x : !tile.view<?xf32>
}

// -----

func.func @outside() {
  // expected-error @below {{it is inside a program}}
  %n = nest.site peers
  return
}

// -----

// expected-error @below {{with no static extent}}
func.func private @parts(!nest.parts<!tile.view<3xf32>>)

// -----

nest.program @empty_c1(%n: index) {
  // expected-error @below {{expected a view of 1 dynamic extents}}
  %y = nest.empty [%n] : !tile.view<?x?xf32>
  nest.yield
}

// -----

nest.program @copy_c1(%x: !tile.view<?xf32>, %y: !tile.view<?xi32>) {
  // expected-error @below {{expected views of one rank and element type}}
  nest.copy %x to %y : !tile.view<?xf32>, !tile.view<?xi32>
  nest.yield
}

// -----

nest.program @launch_c1(%n: index) {
  // expected-error @below {{expected the name of a kernel}}
  nest.launch @launch_c1[%n, %n, %n]()
  nest.yield
}

// -----

tile.kernel private @work(%a: f32) {
  tile.return
}
nest.program @launch_c1_types(%n: index) {
  // expected-error @below {{expected the kernel's arguments}}
  nest.launch @work[%n, %n, %n](%n) : (index)
  nest.yield
}

// -----

nest.program @scatter_c1(%x: !tile.view<f32>) {
  // expected-error @below {{view of rank 1 or more}}
  %parts = nest.scatter %x : !tile.view<f32>
  nest.yield
}

// -----

nest.program @pardo_c1(%x: !tile.view<?xf32>) {
  %parts = nest.scatter %x : !tile.view<?xf32>
  // expected-error @below {{expected the body to take}}
  nest.pardo (%parts : !nest.parts<!tile.view<?xf32>>) {
    nest.yield
  }
  nest.yield
}

// -----

nest.program @pardo_c2(%x: !tile.view<?xf32>) {
  // expected-error @below {{expected the results}}
  nest.pardo {
    nest.yield %x : !tile.view<?xf32>
  }
  nest.yield
}

// -----

nest.program @pardo_c3(%x: !tile.view<?xf32>) {
  %parts = nest.scatter %x : !tile.view<?xf32>
  // expected-error @below {{from outside its body}}
  nest.pardo {
    %whole = nest.gather %parts : !nest.parts<!tile.view<?xf32>>
    nest.yield
  }
  nest.yield
}

// -----

nest.program @gather_c1(%x: !tile.view<?xf32>, %y: !tile.view<?x?xf32>) {
  %parts = nest.scatter %x : !tile.view<?xf32>
  // expected-error @below {{expected views of one rank and element type}}
  %whole = nest.gather %parts : !nest.parts<!tile.view<?xf32>> into %y : !tile.view<?x?xf32>
  nest.yield
}

// -----

nest.program @exchange_c1(%x: !tile.view<?xf32>) {
  // expected-error @below {{expected the counts to be integers}}
  %rows, %counts = nest.exchange %x by %x : !tile.view<?xf32>, !tile.view<?xf32>
  nest.yield
}

// -----

nest.program @aggregate_c1(%x: !tile.view<?xf32>) {
  // expected-error @below {{cannot take the umin of}}
  %least = nest.aggregate umin %x : !tile.view<?xf32>
  nest.yield
}
