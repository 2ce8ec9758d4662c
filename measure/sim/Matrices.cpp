// Hands a dpas instruction's registers to the dpas that all devices share.
#include "measure/emulator/Dpas.h"
#include "measure/sim/Lanes.h"
#include "space/Layout.h"

namespace xetune::sim {

static Precision precisionOf(Type type) {
  switch (type) {
  case Type::HF:
    return {Precision::Half, 16};
  case Type::BF:
    return {Precision::Bfloat, 16};
  case Type::TF32:
    return {Precision::Tf32, 32};
  case Type::UB:
  case Type::B:
    return {type == Type::B ? Precision::Signed : Precision::Unsigned, 8};
  case Type::U4:
  case Type::S4:
    return {type == Type::S4 ? Precision::Signed : Precision::Unsigned, 4};
  case Type::U2:
  case Type::S2:
    return {type == Type::S2 ? Precision::Signed : Precision::Unsigned, 2};
  default:
    throw Unsupported();
  }
}

/// A row of sums that are kept as 16-bit floats.
static Operand narrowRow(const Operand &first, int row) {
  return {.kind = Operand::Register,
          .type = first.type,
          .horizontal = 1,
          .offset = int32_t(first.offset + row * kLanes * 2)};
}

void multiplyMatrices(Thread &thread, const Instruction &inst) {
  const auto &[given, b, a] = inst.sources;
  DpasShape shape{precisionOf(a.type), precisionOf(b.type), inst.function};
  auto isNarrow = [](const Operand &sums) {
    return sums.type == Type::HF || sums.type == Type::BF;
  };
  auto rowsOf = [&](const Operand &sums) {
    return thread.registers(sums,
                            shape.rows * kLanes * (isNarrow(sums) ? 2 : 4));
  };
  if (inst.lanes != kLanes || inst.isPredicated || inst.saturates ||
      (shape.a != shape.b && !(shape.a.isInteger() && shape.b.isInteger())))
    throw Unsupported();

  ++thread.counts.dpas;
  thread.counts.dpasRows += shape.rows;
  if (thread.survey) {
    std::memset(rowsOf(inst.result), 0,
                shape.rows * kLanes * (isNarrow(inst.result) ? 2 : 4));
    return;
  }

  std::array<std::byte, 8 * kRegisterBytes> wide;
  const std::byte *accumulator = wide.data();
  if (given.kind == Operand::Null || isNarrow(given))
    wide = {};
  if (given.kind != Operand::Null && !isNarrow(given))
    accumulator = rowsOf(given);
  else if (given.kind != Operand::Null && rowsOf(given))
    for (int row = 0; row < shape.rows; ++row) {
      Lanes<float> sums;
      load(thread, narrowRow(given, row), kLanes, allLanes(kLanes), sums);
      std::memcpy(&wide[row * kRegisterBytes], sums.data(), kRegisterBytes);
    }

  std::byte *result = rowsOf(inst.result);
  dpas(shape,
       thread.registers(a, shape.rows * shape.depth() * shape.a.bits / 8),
       thread.registers(b, kLanes * shape.depth() * shape.b.bits / 8),
       accumulator, isNarrow(inst.result) ? wide.data() : result);
  for (int row = 0; row < shape.rows && isNarrow(inst.result); ++row) {
    Lanes<float> sums;
    std::memcpy(sums.data(), &wide[row * kRegisterBytes], kRegisterBytes);
    store(thread, narrowRow(inst.result, row), kLanes, allLanes(kLanes), sums);
  }
}

} // namespace xetune::sim
