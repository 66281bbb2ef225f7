// RUN: tile-opt %s --omp-runtime=libomp | tile-opt \
// RUN:   | FileCheck %s --check-prefix=LIBOMP --implicit-check-not=" omp."
// RUN: tile-opt %s --tile-omp-to-runtime=runtime=libgomp | tile-opt \
// RUN:   | FileCheck %s --check-prefix=LIBGOMP --implicit-check-not=" omp."
// RUN: tile-opt %s --omp-runtime=upstream | FileCheck %s --check-prefix=UPSTREAM

// An argument for each capture, and a block from the runtime.
// LIBOMP:      llvm.call @__kmpc_fork_call({{.*}} : (!llvm.ptr, i32, !llvm.ptr, !llvm.ptr, !llvm.ptr) -> ()
// LIBOMP:      llvm.func internal @f.region({{.*}} target_cpu = "generic"
// LIBOMP:        %[[HEADER:.*]] = llvm.call @__kmpc_omp_task_alloc
// LIBOMP-NEXT:   llvm.load %[[HEADER]]
// LIBOMP:      llvm.func internal @f.region.task({{.*}} target_cpu = "generic"

// A packed structure.
// LIBGOMP:     %[[DATA:.*]] = llvm.alloca {{.*}} !llvm.array<16 x i8>
// LIBGOMP:     llvm.call @GOMP_parallel(%{{[0-9]+}}, %[[DATA]],

// UPSTREAM:    omp.parallel
llvm.func @f(%address: !llvm.ptr, %value: f32) attributes {target_cpu = "generic"} {
  omp.parallel {
    omp.task {
      llvm.store %value, %address : f32, !llvm.ptr
      omp.terminator
    }
    omp.terminator
  }
  llvm.return
}
