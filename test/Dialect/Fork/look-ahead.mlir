// RUN: tile-opt %s --fork-look-ahead > %t
// RUN: FileCheck %s < %t
// RUN: tile-opt %t --fork-check-program --fork-look-ahead | diff - %t

// CHECK: fork.constructor @Nil
fork.constructor @Nil []

func.func private @long(%n: i64) -> i64 {
  %result = call @long(%n) : (i64) -> i64
  return %result : i64
}

func.func private @long_pair(%n: i64) -> (i1, !fork.ref) {
  %results:2 = call @long_pair(%n) : (i64) -> (i1, !fork.ref)
  return %results#0, %results#1 : i1, !fork.ref
}

// CHECK-LABEL: func.func @sum(
// CHECK-SAME:    %[[N:.*]]: i64)
// CHECK:         %[[EMPTY:.*]] = fork.make @sum.End()
// CHECK:         cf.br ^[[HEAD:.*]](%{{.*}}, %{{.*}}, %[[EMPTY]] :
// CHECK:       ^[[HEAD]](%[[I:.*]]: i64, %[[TOTAL:.*]]: i64, %[[LIST:.*]]: !fork.ref):
// CHECK:         %[[ENDS:.*]] = fork.is %[[LIST]], @sum.End
// CHECK-NEXT:    cf.cond_br %[[ENDS]], ^[[ASK:.*]], ^[[TAKE:.*]](%[[LIST]] :
// CHECK-NEXT:  ^[[ASK]]:
// CHECK-NEXT:    %[[WANTED:.*]] = fork.wanted
// CHECK-NEXT:    %[[MOST:.*]] = arith.constant 1024
// CHECK-NEXT:    %[[BUDGET:.*]] = arith.minui %[[WANTED]], %[[MOST]]
// CHECK:         %[[WORTH:.*]] = arith.cmpi ugt, %[[BUDGET]]
// CHECK-NEXT:    cf.cond_br %[[WORTH]], ^[[GATHER:.*]], ^[[CALL:.*]]
// CHECK-NEXT:  ^[[CALL]]:
// CHECK-NEXT:    %[[DIRECT:.*]] = call @long(%[[I]])
// CHECK-NEXT:    cf.br ^[[GOT:.*]](%[[LIST]], %[[DIRECT]] :
// CHECK-NEXT:  ^[[GATHER]]:
// CHECK-NEXT:    %[[FRESH:.*]] = call @sum.gather(%[[I]], %[[N]], %[[BUDGET]])
// CHECK-NEXT:    cf.br ^[[TAKE]](%[[FRESH]] :
// CHECK-NEXT:  ^[[TAKE]](%[[LINK:.*]]: !fork.ref):
// CHECK-NEXT:    %[[FIELDS:.*]]:2 = fork.open %[[LINK]], @sum.Link
// CHECK-NEXT:    cf.br ^[[GOT]](%[[FIELDS]]#0, %[[FIELDS]]#1 :
// CHECK-NEXT:  ^[[GOT]](%[[REST:.*]]: !fork.ref, %[[X:.*]]: i64):
// CHECK-NEXT:    arith.addi %[[TOTAL]], %[[X]]
// CHECK:         cf.br ^[[HEAD]](%{{.*}}, %{{.*}}, %[[REST]] :
func.func @sum(%n: i64) -> i64 {
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  cf.br ^head(%zero, %zero : i64, i64)
^head(%i: i64, %total: i64):
  %goes = arith.cmpi slt, %i, %n : i64
  cf.cond_br %goes, ^body, ^done
^body:
  %x = call @long(%i) : (i64) -> i64
  %more = arith.addi %total, %x : i64
  %wraps = arith.cmpi slt, %more, %total : i64
  cf.cond_br %wraps, ^overflow, ^step
^step:
  %next = arith.addi %i, %one : i64
  %steps_over = arith.cmpi slt, %next, %i : i64
  cf.cond_br %steps_over, ^overflow, ^latch
^latch:
  cf.br ^head(%next, %more : i64, i64)
^overflow:
  fork.fail "OverflowError", "the result does not fit 64 bits"
^done:
  return %total : i64
}

// The last branch depends on a result, but only chooses what is accumulated.
// CHECK-LABEL: private @guarded(
// CHECK:         call @guarded.gather(
// CHECK:         call @guarded.gather_{{[0-9]+}}(
func.func private @guarded(%n: i64) -> i64 {
  %one = arith.constant 1 : i64
  cf.br ^head(%n, %n : i64, i64)
^head(%i: i64, %best: i64):
  %next = arith.subi %i, %one : i64
  %goes = arith.cmpi sgt, %i, %one : i64
  cf.cond_br %goes, ^guard, ^done
^guard:
  %safe, %node = call @long_pair(%i) : (i64) -> (i1, !fork.ref)
  cf.cond_br %safe, ^body, ^head(%next, %best : i64, i64)
^body:
  %x = call @long(%i) : (i64) -> i64
  %wins = arith.cmpi sgt, %x, %best : i64
  cf.cond_br %wins, ^head(%next, %x : i64, i64), ^head(%next, %best : i64, i64)
^done:
  return %best : i64
}

// CHECK-LABEL: private @nested(
// CHECK-NOT:     call @long
// CHECK:         call @nested.nest(
// CHECK-NOT:     call @long
// CHECK:         call @nested.gather(
func.func private @nested(%n: i64) -> i64 {
  cf.br ^head(%n : i64)
^head(%i: i64):
  %inner = call @long(%i) : (i64) -> i64
  %outer = call @long(%inner) : (i64) -> i64
  %next = arith.addi %i, %i : i64
  %goes = arith.cmpi sgt, %next, %n : i64
  cf.cond_br %goes, ^head(%next : i64), ^done
^done:
  return %outer : i64
}

// CHECK-LABEL: private @result_ends_the_loop(
// CHECK-NOT:     fork.wanted
func.func private @result_ends_the_loop(%n: i64) {
  cf.br ^head
^head:
  %safe, %node = call @long_pair(%n) : (i64) -> (i1, !fork.ref)
  cf.cond_br %safe, ^head, ^done
^done:
  return
}

// CHECK-LABEL: private @result_chooses_the_next_argument(
// CHECK-NOT:     fork.wanted
func.func private @result_chooses_the_next_argument(%n: i64, %m: i64) {
  cf.br ^head(%n : i64)
^head(%i: i64):
  %safe, %node = call @long_pair(%i) : (i64) -> (i1, !fork.ref)
  cf.cond_br %safe, ^head(%n : i64), ^head(%m : i64)
}

// CHECK-LABEL: private @result_decides_a_failure(
// CHECK-NOT:     fork.wanted
func.func private @result_decides_a_failure(%n: i64) {
  cf.br ^head
^head:
  %safe, %node = call @long_pair(%n) : (i64) -> (i1, !fork.ref)
  cf.cond_br %safe, ^head, ^fail
^fail:
  fork.fail "OverflowError", "math range error"
}

// CHECK-LABEL: private @holds_a_cycle_with_two_entries(
// CHECK-NOT:     fork.wanted
func.func private @holds_a_cycle_with_two_entries(%n: i64) {
  cf.br ^head
^head:
  %safe, %node = call @long_pair(%n) : (i64) -> (i1, !fork.ref)
  cf.cond_br %safe, ^left, ^right
^left:
  cf.cond_br %safe, ^right, ^head
^right:
  cf.br ^left
}

// CHECK-LABEL: private @state_is_no_word(
// CHECK-NOT:     fork.wanted
func.func private @state_is_no_word(%n: i64) {
  %first = arith.trunci %n : i64 to i32
  cf.br ^head(%first : i32)
^head(%i: i32):
  %wide = arith.extsi %i : i32 to i64
  %x = call @long(%wide) : (i64) -> i64
  %next = arith.addi %i, %i : i32
  cf.br ^head(%next : i32)
}

// CHECK-LABEL: private @nested.nest(
// CHECK-NEXT:    %[[INNER:.*]] = call @long(%arg0)
// CHECK-NEXT:    %[[OUTER:.*]] = call @long(%[[INNER]])
// CHECK-NEXT:    return %[[OUTER]]

// CHECK:       fork.constructor @sum.End []
// CHECK-NEXT:  fork.constructor @sum.Link [!fork.ref, i64]
// CHECK-LABEL: private @sum.gather(
// CHECK-NEXT:    %[[X:.*]] = call @long(%arg0)
// CHECK-NEXT:    %[[REST:.*]] = call @sum.advance(%arg0, %arg1, %arg2)
// CHECK-NEXT:    %[[LIST:.*]] = fork.make @sum.Link(%[[REST]], %[[X]] :
// CHECK-NEXT:    return %[[LIST]]

// The counter's check stays, and the total's goes.
// CHECK-LABEL: private @sum.advance(
// CHECK-NOT:     cf.cond_br
// CHECK:         %[[NEXT:.*]] = arith.addi %arg0
// CHECK-NEXT:    %[[WRAPS:.*]] = arith.cmpi slt, %[[NEXT]], %arg0
// CHECK-NEXT:    cf.cond_br %[[WRAPS]], ^[[END:.*]], ^[[HEAD:.*]](%[[NEXT]] :
// CHECK-NEXT:  ^[[HEAD]](%[[I:.*]]: i64):
// CHECK-NEXT:    %[[GOES:.*]] = arith.cmpi slt, %[[I]], %arg1
// CHECK-NEXT:    cf.cond_br %[[GOES]], ^{{.*}}, ^[[END]]
// CHECK:         %[[SPENT:.*]] = arith.cmpi eq, %arg2, %[[ONE:.*]] : i64
// CHECK-NEXT:    cf.cond_br %[[SPENT]], ^[[END]], ^
// CHECK:         %[[LEFT:.*]] = arith.subi %arg2, %[[ONE]]
// CHECK-NEXT:    %[[REST:.*]] = call @sum.gather(%[[I]], %arg1, %[[LEFT]])
// CHECK-NEXT:    return %[[REST]]
// CHECK-NEXT:  ^[[END]]:
// CHECK-NEXT:    fork.make @sum.End()

// CHECK:       fork.constructor @guarded.Link [!fork.ref, !fork.ref, i1]
// CHECK-LABEL: private @guarded.gather(
// CHECK-NEXT:    %[[GUARD:.*]]:2 = call @long_pair
// CHECK-NEXT:    %[[REST:.*]] = call @guarded.advance(%[[GUARD]]#0,
// CHECK-NEXT:    fork.make @guarded.Link(%[[REST]], %[[GUARD]]#1, %[[GUARD]]#0 :
