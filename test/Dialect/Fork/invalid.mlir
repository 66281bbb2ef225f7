// RUN: tile-opt %s --split-input-file --verify-diagnostics --fork-check-program

// expected-error @below {{with the references first}}
fork.constructor @Backwards [i64, !fork.ref]

// -----

fork.constructor @Leaf [i64]
func.func @make(%key: f64) {
  // expected-error @below {{expected the fields [i64]}}
  %leaf = fork.make @Leaf(%key : f64)
  return
}

// -----

func.func @is(%node: !fork.ref) {
  // expected-error @below {{expected the name of a constructor}}
  %found = fork.is %node, @is
  return
}

// -----

func.func @counted(%node: !fork.ref) {
  // expected-error @below {{cannot be used in a recursive program}}
  fork.release %node
  return
}
