"""What a kernel can call. These functions check the kinds of their arguments; the rules for types
and shapes are in the builder."""
