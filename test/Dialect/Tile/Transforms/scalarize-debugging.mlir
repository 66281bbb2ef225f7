// RUN: tile-opt %s --tile-scalarize-debugging | FileCheck %s

// CHECK-LABEL: @print
// CHECK: tile.print "100%% " {tile.continued}
// CHECK: tile.print "[" {tile.continued, tile.continues}
// CHECK: scf.for
// CHECK: tile.print ", "
// CHECK: %[[WIDE:.*]] = arith.extui %{{.*}} : i8 to i64
// CHECK: tile.print "%02x" {tile.continued, tile.continues}, %[[WIDE]] : i64
// CHECK: tile.print "]"
// CHECK: tile.print "\0A" {tile.continues}
func.func @print(%bytes: tensor<4xi8>) {
  tile.print "100%% %02x\n", %bytes : tensor<4xi8>
  return
}

// CHECK-LABEL: @assert
// CHECK: %[[COLUMNS:.*]] = tile.reduce %{{.*}} axis 0 identities [true] : tensor<2x3xi1> -> tensor<3xi1>
// CHECK: arith.andi
// CHECK: %[[ALL:.*]] = tile.reduce %[[COLUMNS]] axis 0
// CHECK: tile.assert %[[ALL]], "no" : i1
func.func @assert(%valid: tensor<2x3xi1>) {
  tile.assert %valid, "no" : tensor<2x3xi1>
  return
}
