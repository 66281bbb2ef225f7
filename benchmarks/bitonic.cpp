// The peer of examples/recursion/bitonic.py: the same algorithm, on nodes from
// `new`. With `reuses`, a node that it takes apart is filled again.

#include <cstdint>
#include <malloc.h>
#include <memory>
#include <tuple>

namespace {
/// A leaf has no children.
struct Node {
  int64_t key = 0;
  std::unique_ptr<Node> left, right;
};
using Tree = std::unique_ptr<Node>;

Tree join(Tree left, Tree right) {
  return std::make_unique<Node>(0, std::move(left), std::move(right));
}

template <bool reuses>
Tree rejoin(Tree &old, Tree left, Tree right) {
  if (!reuses)
    return join(std::move(left), std::move(right));
  old->left = std::move(left);
  old->right = std::move(right);
  return std::move(old);
}

Tree grow(int depth, int64_t seed) {
  if (depth == 0)
    return std::make_unique<Node>(
        seed * 48271 % 2147483647 * 48271 % 2147483647, nullptr, nullptr);
  return join(grow(depth - 1, 2 * seed), grow(depth - 1, 2 * seed + 1));
}

template <bool reuses>
std::pair<Tree, Tree> compare(Tree a, Tree b, bool falls) {
  if (!a->left) {
    if ((a->key > b->key) != falls)
      std::swap(a, b);
    return {std::move(a), std::move(b)};
  }
  auto [firstLeft, secondLeft] =
      compare<reuses>(std::move(a->left), std::move(b->left), falls);
  auto [firstRight, secondRight] =
      compare<reuses>(std::move(a->right), std::move(b->right), falls);
  return {rejoin<reuses>(a, std::move(firstLeft), std::move(firstRight)),
          rejoin<reuses>(b, std::move(secondLeft), std::move(secondRight))};
}

template <bool reuses>
Tree merge(Tree tree, bool falls) {
  if (!tree->left)
    return tree;
  auto [first, second] =
      compare<reuses>(std::move(tree->left), std::move(tree->right), falls);
  return rejoin<reuses>(tree, merge<reuses>(std::move(first), falls),
                        merge<reuses>(std::move(second), falls));
}

template <bool reuses>
Tree sort(Tree tree, bool falls) {
  if (!tree->left)
    return tree;
  return merge<reuses>(
      rejoin<reuses>(tree, sort<reuses>(std::move(tree->left), false),
                     sort<reuses>(std::move(tree->right), true)),
      falls);
}

std::tuple<int64_t, int64_t, int64_t, bool> survey(const Node &tree) {
  if (!tree.left)
    return {tree.key, tree.key, tree.key, true};
  auto [first, before, leftSum, leftRises] = survey(*tree.left);
  auto [after, last, rightSum, rightRises] = survey(*tree.right);
  return {first, last, leftSum + rightSum,
          leftRises && rightRises && before <= after};
}

template <bool reuses>
bool check(int depth) {
  auto [first, last, sum, rises] = survey(*sort<reuses>(grow(depth, 1), false));
  bool isRight = rises && sum == std::get<2>(survey(*grow(depth, 1)));
  // Otherwise the rest of this freeing would be timed with the other side.
  malloc_trim(0);
  return isRight;
}
} // namespace

extern "C" int sortsKeys(int depth) { return check<false>(depth); }
extern "C" int sortsKeysReusing(int depth) { return check<true>(depth); }
