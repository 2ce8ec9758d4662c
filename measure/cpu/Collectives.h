// The collective built-ins, for all 16 lanes at once. The lane mappings are
// those of SPV_INTEL_2d_block_io and
// SPV_INTEL_subgroup_matrix_multiply_accumulate.
#pragma once

#include "measure/cpu/Phases.h"

namespace xetune {

/// Moves a read's or a write's elements. `memory` must have admitted it.
void moveBlocks(WorkgroupMemory &memory, Actor actor,
                const BlockMessage &message, const BlockArguments &arguments,
                std::byte *lanes, uint32_t laneStride);

/// A dpas. Each operand is its lanes' values, one after another.
void multiplyLanes(const MatrixMad &shape, const std::byte *a,
                   const std::byte *b, const std::byte *accumulator,
                   std::byte *result);

} // namespace xetune
