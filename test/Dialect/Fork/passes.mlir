// RUN: tile-opt %s --fork-check-program --fork-loop-tail-calls --fork-count-references | FileCheck %s

fork.constructor @Nil []
fork.constructor @Link [!fork.ref, i64]

// CHECK-LABEL: @last
// CHECK:       ^[[LOOP:.*]](%[[LIST:.*]]: !fork.ref, %{{.*}}: i64):
// CHECK:         fork.release %[[LIST]]
// CHECK:         return
// CHECK:         fork.open last %[[LIST]]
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

// CHECK-LABEL: @share
// CHECK-NEXT:    %[[FIELDS:.*]]:2 = fork.open %arg0
// CHECK-NEXT:    fork.retain %[[FIELDS]]#0
// CHECK-NEXT:    fork.retain %arg0
// CHECK-NEXT:    return
func.func private @share(%list: !fork.ref) -> (!fork.ref, !fork.ref, !fork.ref) {
  %rest, %head = fork.open %list, @Link : !fork.ref, i64
  return %list, %list, %rest : !fork.ref, !fork.ref, !fork.ref
}
