//===- Print.cpp - Device-side printf and assert --------------------------===//

#include "Execution.h"

#include <cstdio>
#include <cstring>

namespace mlir::tile::simulator {

namespace {

/// Formats one thread's call. After a fault, every read gives zero.
class Printer {
public:
  Printer(Warp &warp, unsigned lane) : warp(warp), lane(lane) {}

  uint64_t read(Space space, uint64_t address, unsigned size) {
    uint64_t value = 0;
    if (Place place = warp.locate(space, address, size, size, lane))
      std::memcpy(&value, place.data, size);
    return value;
  }

  /// Returns how many values it printed.
  uint32_t print(uint64_t formatAddress, uint64_t valuesAddress);

  std::string readString(uint64_t address) {
    std::string text;
    while (char c = char(read(Space::Generic, address++, 1)))
      text += c;
    return text;
  }

private:
  uint64_t takeValue(unsigned size) {
    ++count;
    values = alignTo(values, size) + size;
    return read(Space::Generic, values - size, size);
  }

  /// `specifier` runs from a percent sign to its conversion.
  void printValue(std::string specifier);

  Warp &warp;
  unsigned lane;
  uint64_t values = 0;
  uint32_t count = 0;
};

} // namespace

void Printer::printValue(std::string specifier) {
  char conversion = specifier.back();
  auto isOneOf = [&](std::string_view choices) {
    return choices.find(conversion) != std::string_view::npos;
  };
  // The host's printf gets only lengths that are chosen here.
  size_t end = specifier.find_first_of("hl");
  bool isLong = specifier.find('l') != std::string::npos;
  std::string host = specifier.substr(0, std::min(end, specifier.size() - 1));
  if (isOneOf("diouxX")) {
    uint64_t value = takeValue(isLong ? 8 : 4);
    unsigned bits = isLong ? 64 : end == std::string::npos ? 32 : 16;
    Type type{"", isOneOf("di") ? Type::Signed : Type::Unsigned, bits};
    std::printf(concat(host, "ll").append(1, conversion).c_str(),
                static_cast<long long>(type.extend(value)));
  } else if (isOneOf("aAeEfFgG")) {
    std::printf((host + conversion).c_str(),
                std::bit_cast<double>(takeValue(8)));
  } else if (conversion == 'c') {
    std::printf((host + 'c').c_str(), int(takeValue(4)));
  } else if (isOneOf("sp")) {
    uint64_t address = takeValue(8);
    std::string text = conversion == 's' ? readString(address) : toHex(address);
    std::printf((host + 's').c_str(), text.c_str());
  } else {
    std::fputs(conversion == '%' ? "%" : specifier.c_str(), stdout);
  }
}

uint32_t Printer::print(uint64_t formatAddress, uint64_t valuesAddress) {
  values = valuesAddress;
  std::string format = readString(formatAddress);
  for (size_t i = 0; i < format.size(); ++i) {
    size_t end = format[i] == '%'
                     ? format.find_first_not_of("#0123456789+- .hl", i + 1)
                     : std::string::npos;
    if (end == std::string::npos) {
      std::putchar(format[i]);
    } else {
      printValue(format.substr(i, end + 1 - i));
      i = end;
    }
  }
  std::fflush(stdout);
  return count;
}

static Action makePrint(uint64_t format, uint64_t values, uint64_t result) {
  return [=](Warp &warp, LaneMask lanes) {
    for (unsigned lane : EachLane{lanes}) {
      Printer printer(warp, lane);
      uint32_t count = printer.print(printer.read(Space::Local, format, 8),
                                     printer.read(Space::Local, values, 8));
      if (Place place = warp.locate(Space::Local, result, 4, 4, lane))
        std::memcpy(place.data, &count, 4);
    }
  };
}

static Action makeFailedAssertion(uint64_t message) {
  return [=](Warp &warp, LaneMask lanes) {
    Printer printer(warp, firstLane(lanes));
    std::string text =
        printer.readString(printer.read(Space::Local, message, 8));
    warp.fail("assertion", lanes, concat("failed '", text, "'"));
  };
}

Action makeSystemCall(std::string_view name,
                      std::span<const Variable> arguments,
                      std::span<const Variable> results) {
  if (name == "vprintf" && arguments.size() == 2 && results.size() == 1)
    return makePrint(arguments[0].address, arguments[1].address,
                     results[0].address);
  if (name == "__assertfail" && !arguments.empty())
    return makeFailedAssertion(arguments[0].address);
  return nullptr;
}

} // namespace mlir::tile::simulator
