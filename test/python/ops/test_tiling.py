"""The choice of a product's tile."""

import pytest

import tilec as ct
from tilec.ops._tiling import Product, choose_split


@pytest.mark.parametrize(
    ("gpu", "m", "n", "k", "is_split"),
    [
        ("sm_90a", 3, 200, 9000, True),
        ("sm_90a", 136, 72, 6004, True),
        ("sm_80", 136, 72, 6004, True),
        ("sm_90a", 136, 72, 256, False),
        ("sm_90a", 4096, 4096, 65536, False),
        ("sm_90a", 0, 72, 6004, False),
        (None, 3, 200, 9000, False),
    ],
)
def test_only_few_long_blocks_are_split(gpu, m, n, k, is_split):
    product = Product(gpu, ct.bfloat16, m, n, fast=False, is_by_columns=True)
    assert (choose_split(product, k)[1] > 1) == is_split
