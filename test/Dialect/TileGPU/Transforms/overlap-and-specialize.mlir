// RUN: tile-opt %s --tilegpu-overlap-products | FileCheck %s --check-prefix=OVERLAP
// RUN: tile-opt %s --tilegpu-specialize-warps | FileCheck %s --check-prefix=ROLES

!view = !tile.view<?x?xf16>
!buffer = !tilegpu.buffer<64x64xf16>
!ring = !tilegpu.ring<!buffer>
!sums = tensor<64x64xf32>

// OVERLAP-LABEL: @chain
// OVERLAP:      %[[LOOP:.*]]:2 = scf.for
// OVERLAP:        tilegpu.wgmma_wait %{{.*}} pending 1
// OVERLAP-NEXT:   arith.addi
// OVERLAP-NEXT:   arith.cmpi ne
// OVERLAP-NEXT:   scf.if
// OVERLAP-NEXT:     tilegpu.ring_release
// OVERLAP:      tilegpu.wgmma_wait %[[LOOP]]#0 pending 0
// OVERLAP-NEXT: arith.cmpi slt
// OVERLAP-NEXT: scf.if
// OVERLAP-NEXT:   tilegpu.ring_release

// ROLES-LABEL: @chain
// ROLES:      tilegpu.role warps 8 registers 232 {
// ROLES-NOT:    tilegpu.ring_fill
// ROLES:      tilegpu.role warps 4 registers 40 single {
// ROLES-NEXT:   scf.for {{.*}} iter_args(%[[ROW:[a-z0-9]*]] = %{{[a-z0-9]*}}) -> (index) {
// ROLES-NEXT:     tilegpu.ring_fill {{.*}}[%[[ROW]],
// ROLES-NEXT:     arith.addi
// ROLES-NEXT:     scf.yield
tile.kernel @chain(%v: !view, %i: index, %n: index) attributes {tilegpu.warps = 8} {
  %ring = tilegpu.ring : !ring
  %zero = arith.constant dense<0.0> : !sums
  %c:2 = scf.for %k = %i to %n step %i iter_args(%acc = %zero, %row = %i) -> (!sums, index) {
    tilegpu.ring_fill %ring : !ring from %v[%row, %k] axes [0, 1] : !view
    %a = tilegpu.ring_wait %ring : !ring
    %started = tilegpu.wgmma %a, %a, %acc : !buffer, !buffer -> !sums
    %sum = tilegpu.wgmma_wait %started pending 0 : !sums
    tilegpu.ring_release %ring : !ring
    %next = arith.addi %row, %i : index
    scf.yield %sum, %next : !sums, index
  }
  tile.return
}

// OVERLAP-LABEL: @used_in_the_loop
// OVERLAP:      pending 0
// OVERLAP-NEXT: tilegpu.ring_release

// ROLES-LABEL: @used_in_the_loop
// ROLES:      tilegpu.role warps 4 {
// ROLES:      tilegpu.role warps 1 single {
tile.kernel @used_in_the_loop(%v: !view, %i: index, %n: index) attributes {tilegpu.warps = 4} {
  %ring = tilegpu.ring : !ring
  %zero = arith.constant dense<0.0> : !sums
  %c = scf.for %k = %i to %n step %i iter_args(%acc = %zero) -> !sums {
    tilegpu.ring_fill %ring : !ring from %v[%i, %k] axes [0, 1] : !view
    %a = tilegpu.ring_wait %ring : !ring
    %started = tilegpu.wgmma %a, %a, %acc : !buffer, !buffer -> !sums
    %sum = tilegpu.wgmma_wait %started pending 0 : !sums
    tilegpu.ring_release %ring : !ring
    %twice = arith.addf %sum, %sum : !sums
    scf.yield %twice : !sums
  }
  tile.return
}
