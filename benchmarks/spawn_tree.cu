// The peer of the spawn tree: the same kernel, with CUDA's own device launch.

#include <algorithm>
#include <cstddef>

__global__ void tree(int *count, int depth) {
  if (depth == 0) {
    atomicAdd(count, 1);
    return;
  }
  for (int child = 0; child < 2; ++child)
    tree<<<1, 1, 0, cudaStreamFireAndForget>>>(count, depth - 1);
}

// CUDA drops the launches that pass its limit, which cannot be raised to the
// size of the whole tree. So the host launches subtrees, one after another.
constexpr int kMostDepth = 16;

extern "C" int allowLaunches() {
  return cudaDeviceSetLimit(cudaLimitDevRuntimePendingLaunchCount,
                            size_t(2) << kMostDepth);
}

extern "C" int runTree(int *count, int depth) {
  int below = std::min(depth, kMostDepth);
  for (int subtree = 0; subtree < 1 << (depth - below); ++subtree)
    tree<<<1, 1>>>(count, below);
  return cudaStreamSynchronize(nullptr);
}
