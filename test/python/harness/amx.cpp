//===- amx.cpp - AMX instructions for processors that lack them -----------===//
//
// Linked beside a kernel's object, this carries out each AMX instruction when
// it traps. So the very machine code that ships is tested, with the registers
// and the configuration that LLVM chose. What hardware would refuse, aborts.
//
//===----------------------------------------------------------------------===//

#include <bit>
#include <cmath>
#include <csignal>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <initializer_list>
#include <ucontext.h>

/// The object's record that the processor has passed its check.
extern int32_t isProcessorGood asm("processor.is_good");

namespace {
struct Configuration {
  uint8_t palette, startRow, reserved[14];
  uint16_t rowBytes[16];
  uint8_t rows[16];
};

struct Instruction {
  enum Prefix { None, P66, PF3, PF2 };

  int prefix, opcode;
  /// The tiles named by ModRM's two fields, and by the VEX prefix.
  int first, second, third;
  bool reachesMemory;
  uint64_t base = 0, stride = 0;
  const uint8_t *end;
};
} // namespace

static thread_local Configuration configuration;
static thread_local uint32_t tiles[8][16][16];

static void require(bool condition, const char *what) {
  if (condition)
    return;
  std::fprintf(stderr, "amx: expected %s\n", what);
  std::abort();
}

static Instruction decode(const greg_t *registers) {
  constexpr int kOrder[] = {
      REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP, REG_RSI, REG_RDI,
      REG_R8,  REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15};
  const auto *code = reinterpret_cast<const uint8_t *>(registers[REG_RIP]);
  require(code[0] == 0xC4 && (code[1] & 0x1F) == 2, "an AMX instruction");
  int mode = code[4] >> 6, base = code[4] & 7;
  Instruction decoded{.prefix = code[2] & 3,
                      .opcode = code[3],
                      .first = code[4] >> 3 & 7,
                      .second = base,
                      .third = ~code[2] >> 3 & 7,
                      .reachesMemory = mode != 3,
                      .end = code + 5};
  if (!decoded.reachesMemory)
    return decoded;

  if (base == 4) {
    uint8_t scaled = *decoded.end++;
    int index = (scaled >> 3 & 7) + (code[1] & 0x40 ? 0 : 8);
    if (index != 4)
      decoded.stride = registers[kOrder[index]] << (scaled >> 6);
    base = scaled & 7;
  }
  require(mode != 0 || base != 5, "an address with a base register");
  int32_t displacement = mode == 1 ? int8_t(*decoded.end++) : 0;
  if (mode == 2) {
    std::memcpy(&displacement, decoded.end, 4);
    decoded.end += 4;
  }
  decoded.base =
      registers[kOrder[base + (code[1] & 0x20 ? 0 : 8)]] + displacement;
  return decoded;
}

/// The compiler uses only whole tiles.
static auto &getTile(int number) {
  require(configuration.palette == 1 && configuration.rows[number] == 16 &&
              configuration.rowBytes[number] == 64,
          "a tile configured as 16 rows of 64 bytes");
  return tiles[number];
}

static void configure(const Instruction &instruction) {
  configuration = {};
  std::memset(tiles, 0, sizeof tiles);
  if (!instruction.reachesMemory)
    return;
  std::memcpy(&configuration,
              reinterpret_cast<void *>(instruction.base + instruction.stride),
              sizeof configuration);
  bool isValid = configuration.palette == 1 && configuration.startRow == 0;
  for (uint8_t byte : configuration.reserved)
    isValid &= byte == 0;
  for (int tile = 0; tile < 16; ++tile) {
    int rows = configuration.rows[tile], bytes = configuration.rowBytes[tile];
    isValid &=
        (rows == 0 && bytes == 0) || (tile < 8 && rows == 16 && bytes == 64);
  }
  require(isValid, "a valid configuration");
}

static void move(const Instruction &instruction) {
  uint64_t address = instruction.base;
  for (auto &row : getTile(instruction.first)) {
    void *memory = reinterpret_cast<void *>(address);
    if (instruction.prefix == Instruction::PF3)
      std::memcpy(memory, row, sizeof row);
    else
      std::memcpy(row, memory, sizeof row);
    address += instruction.stride;
  }
}

/// The f32 with these bits, or zero if that is subnormal.
static float toNormal(uint32_t bits) {
  return std::bit_cast<float>(bits & 0x7F800000 ? bits : bits & 0x80000000);
}

static uint32_t addBf16Products(uint32_t sum, uint32_t lhs, uint32_t rhs) {
  for (int shift : {0, 16})
    sum = std::bit_cast<uint32_t>(std::fma(toNormal(lhs >> shift << 16),
                                           toNormal(rhs >> shift << 16),
                                           toNormal(sum)));
  return std::bit_cast<uint32_t>(toNormal(sum));
}

static uint32_t addI8Products(uint32_t sum, uint32_t lhs, uint32_t rhs) {
  for (int shift : {0, 8, 16, 24})
    sum += int8_t(lhs >> shift) * int8_t(rhs >> shift);
  return sum;
}

template <auto addProducts>
static void multiply(const Instruction &instruction) {
  require(instruction.first != instruction.second &&
              instruction.first != instruction.third &&
              instruction.second != instruction.third,
          "three different tiles");
  auto &sums = getTile(instruction.first);
  auto &lhs = getTile(instruction.second), &rhs = getTile(instruction.third);
  for (int i = 0; i < 16; ++i)
    for (int k = 0; k < 16; ++k)
      for (int j = 0; j < 16; ++j)
        sums[i][j] = addProducts(sums[i][j], lhs[i][k], rhs[k][j]);
}

static void emulate(int, siginfo_t *, void *context) {
  greg_t *registers = static_cast<ucontext_t *>(context)->uc_mcontext.gregs;
  Instruction instruction = decode(registers);
  auto is = [&](int prefix, int opcode) {
    return instruction.prefix == prefix && instruction.opcode == opcode;
  };
  if (is(Instruction::None, 0x49)) // ldtilecfg, tilerelease
    configure(instruction);
  else if (is(Instruction::PF2, 0x49)) // tilezero
    std::memset(getTile(instruction.first), 0, sizeof tiles[0]);
  else if (instruction.opcode == 0x4B) // tileloadd, tileloaddt1, tilestored
    move(instruction);
  else if (is(Instruction::PF3, 0x5C)) // tdpbf16ps
    multiply<addBf16Products>(instruction);
  else if (is(Instruction::PF2, 0x5E)) // tdpbssd
    multiply<addI8Products>(instruction);
  else
    require(false, "an instruction that is emulated");
  registers[REG_RIP] = reinterpret_cast<greg_t>(instruction.end);
}

[[gnu::constructor]] static void install() {
  struct sigaction action = {};
  action.sa_sigaction = emulate;
  action.sa_flags = SA_SIGINFO;
  sigaction(SIGILL, &action, nullptr);
  isProcessorGood = 1;
}
