//===- NestOps.td - Every operation of the nest dialect ----*- tablegen -*-===//

#ifndef TILE_DIALECT_NEST_IR_NESTOPS_TD
#define TILE_DIALECT_NEST_IR_NESTOPS_TD

include "tile/Dialect/Nest/IR/NestBase.td"
include "tile/Dialect/Nest/IR/ProgramOps.td"
include "tile/Dialect/Nest/IR/SuperstepOps.td"

#endif // TILE_DIALECT_NEST_IR_NESTOPS_TD
