// The peer of the spawn tree: the same kernel, with CUDA's own device launch.

#include <cstddef>

__global__ void tree(int *count, int depth) {
  if (depth == 0) {
    atomicAdd(count, 1);
    return;
  }
  for (int child = 0; child < 2; ++child)
    tree<<<1, 1, 0, cudaStreamFireAndForget>>>(count, depth - 1);
}

// CUDA drops the launches that pass this limit.
extern "C" int allowLaunches(size_t launches) {
  return cudaDeviceSetLimit(cudaLimitDevRuntimePendingLaunchCount, launches);
}

extern "C" int runTree(int *count, int depth) {
  tree<<<1, 1>>>(count, depth);
  return cudaStreamSynchronize(nullptr);
}
