// DEFINE: %{add} = tile-opt %s --tile-flatten-views --tilecpu-distribute-grid --tilecpu-add-entry-points
// RUN: %{add}="cpu=x86-64-v3 triple=x86_64-linux-gnu" | FileCheck %s --check-prefixes=CHECK,AVX
// RUN: %{add}="cpu=x86-64 triple=x86_64-linux-gnu" | FileCheck %s --implicit-check-not=cpuid

// AVX:      func.func private @processor.check() -> i1
// AVX:        llvm.inline_asm {{.*}} "cpuid"
// AVX:        scf.if
// AVX:          llvm.inline_asm {{.*}} "xgetbv"
// AVX-NOT:    syscall
// CHECK:    llvm.mlir.global weak constant @tile_launch_description({{.*}}tilecv0_aligned
// CHECK:    func.func @tilecv0_aligned(%{{.*}}: !tile.ptr<i64>, %{{.*}}: !tile.ptr<i64>) -> i32
// AVX:        call @processor.check()
// CHECK:      arith.remui %{{.*}}, %c256
// CHECK:      call @launch.aligned
// CHECK-NOT: tile.interface
tile.kernel @aligned(%p: !tile.ptr<f32> {tile.facts = #tile.facts<align = 256>}) {
  tile.return
}
