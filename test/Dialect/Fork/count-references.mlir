// RUN: tile-opt %s --fork-check-program --fork-loop-tail-calls --fork-count-references \
// RUN:   --fork-reuse-nodes | FileCheck %s

fork.constructor @Nil []
fork.constructor @Link [!fork.ref, i64]

// CHECK-LABEL: @last(%arg0: !fork.ref {fork.borrowed}, %arg1: i64)
// CHECK:       ^[[LOOP:.*]](%[[LIST:.*]]: !fork.ref, %{{.*}}: i64):
// CHECK-NOT:     fork.re{{tain|lease}}
// CHECK:         fork.open %[[LIST]]
// CHECK-NEXT:    cf.br ^[[LOOP]]
func.func @last(%list: !fork.ref, %seen: i64) -> i64 {
  %ends = fork.is %list, @Nil
  cf.cond_br %ends, ^done, ^more
^done:
  return %seen : i64
^more:
  %rest, %head = fork.open %list, @Link : !fork.ref, i64
  %found = call @last(%rest, %head) : (!fork.ref, i64) -> i64
  return %found : i64
}

// CHECK-LABEL: @lend
// CHECK-NEXT:    %[[NIL:.*]] = fork.make
// CHECK-NEXT:    call @last
// CHECK-NEXT:    fork.release %[[NIL]]
func.func private @lend(%seen: i64) -> i64 {
  %nil = fork.make @Nil()
  %found = call @last(%nil, %seen) : (!fork.ref, i64) -> i64
  return %found : i64
}

// CHECK-LABEL: @share(%arg0: !fork.ref)
// CHECK-NEXT:    %[[FIELDS:.*]]:2 = fork.open %arg0
// CHECK-NEXT:    fork.retain %[[FIELDS]]#0
// CHECK-NEXT:    fork.retain %arg0
// CHECK-NEXT:    return
func.func private @share(%list: !fork.ref) -> (!fork.ref, !fork.ref, !fork.ref) {
  %rest, %head = fork.open %list, @Link : !fork.ref, i64
  return %list, %list, %rest : !fork.ref, !fork.ref, !fork.ref
}

// CHECK-LABEL: @replace_or_drop
// CHECK:         %[[CELL:.*]] = fork.vacate %arg0
// CHECK-NEXT:    cf.cond_br
// CHECK:         fork.remake %[[CELL]], @Link
// CHECK-NEXT:    return
// CHECK:         fork.free %[[CELL]]
// CHECK-NEXT:    return
func.func private @replace_or_drop(%list: !fork.ref, %key: i64, %keeps: i1) -> !fork.ref {
  %rest, %head = fork.open %list, @Link : !fork.ref, i64
  cf.cond_br %keeps, ^replace, ^drop
^replace:
  %new = fork.make @Link(%rest, %key : !fork.ref, i64)
  return %new : !fork.ref
^drop:
  return %rest : !fork.ref
}

// CHECK-LABEL: @keep_or_drop
// CHECK-NOT:     fork.re{{tain|lease}}
// CHECK:         return %arg0
// CHECK:         fork.open %arg0
// CHECK-NEXT:    fork.vacate %arg0
func.func private @keep_or_drop(%list: !fork.ref, %keeps: i1) -> !fork.ref {
  %rest, %head = fork.open %list, @Link : !fork.ref, i64
  cf.cond_br %keeps, ^keep, ^drop
^keep:
  return %list : !fork.ref
^drop:
  return %rest : !fork.ref
}
