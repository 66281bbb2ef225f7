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

// -----

func.func @spawn_types(%n: i64) -> f64 {
  // expected-error @below {{expected the name of a function of type '(i64) -> i64'}}
  %future = fork.spawn @spawn_types(%n : i64)
  %result = fork.join %future : i64
  fork.fail "ValueError", ""
}

// -----

func.func @never_joined() {
  // expected-error @below {{expected its future to be used by one join}}
  %future = fork.spawn @never_joined()
  return
}

// -----

func.func @not_always_joined(%leaves: i1) {
  // expected-error @below {{expected each path to reach its join}}
  %future = fork.spawn @not_always_joined(%leaves : i1)
  cf.cond_br %leaves, ^leave, ^wait
^wait:
  fork.join %future
  return
^leave:
  return
}

// -----

func.func @crossed() {
  %outer = fork.spawn @crossed()
  // expected-error @below {{expected to be joined before any earlier spawn}}
  %inner = fork.spawn @crossed()
  fork.join %outer
  fork.join %inner
  return
}

// -----

func.func @passed(%future: !fork.future) {
  // expected-error @below {{expected the future of a spawn}}
  fork.join %future
  return
}

// -----

// expected-error @below {{expected its references not to be counted yet}}
func.func @borrows(%node: !fork.ref {fork.borrowed}) {
  return
}
