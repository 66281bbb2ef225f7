// RUN: tile-translate %s --target=cpu -o %t.o
// RUN: llvm-dwarfdump --verify --quiet %t.o
// RUN: llvm-dwarfdump --debug-line %t.o | FileCheck %s
// RUN: tile-translate %s --target=sm_80 | FileCheck %s --check-prefix=PTX

// CHECK: name: "helper.py"
// CHECK: {{^0x[0-9a-f]+ +}}77{{ +}}
// PTX: .loc {{[0-9]+}} 77

// Every kind of location, and none, gives valid tables.
tile.kernel @located(%x: !tile.view<?xf32>) {
  %c0 = arith.constant 0 : index
  %a = tile.load %x[%c0] : !tile.view<?xf32> -> tensor<64xf32> loc(unknown)
  %b = arith.mulf %a, %a : tensor<64xf32> loc(callsite("helper.py":77:1 at "kernel.py":3:1))
  %c = math.sqrt %b : tensor<64xf32> loc(callsite("helper.py":8:1 at unknown))
  %d = arith.divf %c, %a : tensor<64xf32> loc(callsite(unknown at "kernel.py":5:1))
  %e = math.exp %d : tensor<64xf32> loc(fused["name", "other.py":1:1])
  tile.store %e, %x[%c0] : tensor<64xf32>, !tile.view<?xf32> loc("name")
  tile.return
} loc("kernel.py":1:1)

tile.kernel @nowhere(%x: !tile.view<?xf32>) {
  %c0 = arith.constant 0 : index
  %a = tile.load %x[%c0] : !tile.view<?xf32> -> tensor<64xf32>
  %b = math.exp %a : tensor<64xf32> loc(callsite("helper.py":9:1 at "kernel.py":3:1))
  tile.store %b, %x[%c0] : tensor<64xf32>, !tile.view<?xf32> loc(unknown)
  tile.return
} loc(unknown)
