// The peer of examples/recursion/bitonic.py: the same algorithm, on nodes from
// `new`.

#include <cstdint>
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

Tree grow(int depth, int64_t seed) {
  if (depth == 0)
    return std::make_unique<Node>(
        seed * 48271 % 2147483647 * 48271 % 2147483647, nullptr, nullptr);
  return join(grow(depth - 1, 2 * seed), grow(depth - 1, 2 * seed + 1));
}

std::pair<Tree, Tree> compare(Tree a, Tree b, bool falls) {
  if (!a->left) {
    if ((a->key > b->key) != falls)
      std::swap(a, b);
    return {std::move(a), std::move(b)};
  }
  auto [firstLeft, secondLeft] =
      compare(std::move(a->left), std::move(b->left), falls);
  auto [firstRight, secondRight] =
      compare(std::move(a->right), std::move(b->right), falls);
  return {join(std::move(firstLeft), std::move(firstRight)),
          join(std::move(secondLeft), std::move(secondRight))};
}

Tree merge(Tree tree, bool falls) {
  if (!tree->left)
    return tree;
  auto [first, second] =
      compare(std::move(tree->left), std::move(tree->right), falls);
  return join(merge(std::move(first), falls), merge(std::move(second), falls));
}

Tree sort(Tree tree, bool falls) {
  if (!tree->left)
    return tree;
  return merge(join(sort(std::move(tree->left), false),
                    sort(std::move(tree->right), true)),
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
} // namespace

extern "C" int sortsKeys(int depth) {
  auto [first, last, sum, rises] = survey(*sort(grow(depth, 1), false));
  return rises && sum == std::get<2>(survey(*grow(depth, 1)));
}
