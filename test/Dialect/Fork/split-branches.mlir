// RUN: tile-opt %s --fork-split-branches | FileCheck %s

// CHECK-LABEL: @add
// CHECK-NEXT:    %[[A:.*]] = call @add
// CHECK-NEXT:    cf.cond_br %arg1
// CHECK:         cf.br ^[[MEETING:.*]](%c0_i64
// CHECK:       ^[[MEETING]](%[[B:.*]]: i64):
// CHECK-NEXT:    cf.cond_br %arg1
// CHECK:         %[[CALLED:.*]] = call @add
// CHECK-NEXT:    cf.br ^[[MEETING]](%[[CALLED]]
// CHECK:         arith.addi %[[A]], %[[B]]
func.func @add(%x: i64, %adds: i1) -> i64 {
  %a = call @add(%x, %adds) : (i64, i1) -> i64
  cf.cond_br %adds, ^add, ^done(%a : i64)
^add:
  %b = call @add(%x, %adds) : (i64, i1) -> i64
  %sum = arith.addi %a, %b : i64
  cf.br ^done(%sum : i64)
^done(%result: i64):
  return %result : i64
}

// CHECK-LABEL: @first_decides
// CHECK:         cf.cond_br
// CHECK-NOT:     cf.cond_br
func.func private @first_decides(%x: i64) -> i1 {
  %a = call @first_decides(%x) : (i64) -> i1
  cf.cond_br %a, ^ask, ^done(%a : i1)
^ask:
  %b = call @first_decides(%x) : (i64) -> i1
  %both = arith.andi %a, %b : i1
  cf.br ^done(%both : i1)
^done(%result: i1):
  return %result : i1
}
