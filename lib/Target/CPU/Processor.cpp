//===- Processor.cpp - The CPU that code is compiled for ------------------===//

#include "tile/Target/CPU/Processor.h"
#include "tile/Target/LLVM/Support.h"

#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/TargetParser/Host.h"

using namespace llvm;
using namespace mlir::tile::cpu;
using enum X86Feature::Register;

static constexpr uint32_t kYmm = 0x6, kZmm = 0xe6, kTmm = 0x60000;

// With each feature, this holds all that LLVM takes it to imply.
static constexpr X86Feature kX86Features[] = {
    {"sse3", 1, 0, Ecx, 0, 0},           {"ssse3", 1, 0, Ecx, 9, 0},
    {"sse4.1", 1, 0, Ecx, 19, 0},        {"sse4.2", 1, 0, Ecx, 20, 0},
    {"popcnt", 1, 0, Ecx, 23, 0},        {"avx", 1, 0, Ecx, 28, kYmm},
    {"f16c", 1, 0, Ecx, 29, kYmm},       {"fma", 1, 0, Ecx, 12, kYmm},
    {"avx2", 7, 0, Ebx, 5, kYmm},        {"bmi", 7, 0, Ebx, 3, 0},
    {"bmi2", 7, 0, Ebx, 8, 0},           {"avxvnni", 7, 1, Eax, 4, kYmm},
    {"avx512f", 7, 0, Ebx, 16, kZmm},    {"avx512dq", 7, 0, Ebx, 17, kZmm},
    {"avx512cd", 7, 0, Ebx, 28, kZmm},   {"avx512bw", 7, 0, Ebx, 30, kZmm},
    {"avx512vl", 7, 0, Ebx, 31, kZmm},   {"avx512vbmi", 7, 0, Ecx, 1, kZmm},
    {"avx512vnni", 7, 0, Ecx, 11, kZmm}, {"avx512bf16", 7, 1, Eax, 5, kZmm},
    {"amx-tile", 7, 0, Edx, 24, kTmm},   {"amx-bf16", 7, 0, Edx, 22, kTmm},
    {"amx-int8", 7, 0, Edx, 25, kTmm},
};

static const Target &getTarget(const Triple &triple) {
  mlir::tile::initializeLLVMTargets();
  std::string error;
  return *TargetRegistry::lookupTarget(triple, error);
}

Expected<Processor> Processor::get(StringRef cpu, StringRef tripleName) {
  Triple host(sys::getProcessTriple());
  Processor processor;
  Triple &triple = processor.triple;
  triple = tripleName.empty() ? host : Triple(Triple::normalize(tripleName));
  bool isX86 = triple.getArch() == Triple::x86_64;
  if ((!isX86 && triple.getArch() != Triple::aarch64) || !triple.isOSLinux() ||
      !triple.isOSBinFormatELF() || triple.isX32() ||
      triple.getEnvironment() == Triple::GNUILP32)
    return createStringError(
        "expected a triple for 64-bit Linux on x86_64 or aarch64, got '" +
        tripleName + "'");

  // The host says nothing of another architecture, which gets its baseline.
  bool isHost = cpu == "native" && triple.getArch() == host.getArch();
  processor.name = isHost            ? sys::getHostCPUName()
                   : cpu == "native" ? processor.getBaseline()
                                     : cpu;
  const Target &target = getTarget(triple);
  std::unique_ptr<MCSubtargetInfo> info(
      target.createMCSubtargetInfo(triple, processor.getBaseline(), ""));
  if (!info->isCPUStringValid(processor.name))
    return createStringError("expected 'native' or an " + triple.getArchName() +
                             " processor that LLVM knows, such as " +
                             (isX86 ? "'x86-64-v3' or 'sapphirerapids'"
                                    : "'generic' or 'neoverse-v1'") +
                             ", got '" + cpu + "'");
  if (!isX86)
    return processor;

  info.reset(target.createMCSubtargetInfo(triple, processor.name, ""));
  if (!isHost && !info->checkFeatures("+64bit"))
    return createStringError("expected a 64-bit processor, got '" + cpu + "'");
  StringMap<bool> hostFeatures =
      isHost ? sys::getHostCPUFeatures() : StringMap<bool>();
  for (const X86Feature &feature : kX86Features)
    if (isHost ? hostFeatures.lookup(feature.name)
               : info->checkFeatures(("+" + feature.name).str()))
      processor.extensions.push_back(feature);
  return processor;
}

StringRef Processor::getBaseline() const {
  return triple.isX86() ? "x86-64" : "generic";
}

std::string Processor::getFeatures() const {
  std::string features = triple.isX86() ? "+sse2" : "+neon";
  for (const X86Feature &feature : extensions)
    features += (",+" + feature.name).str();
  return features;
}

std::unique_ptr<TargetMachine> Processor::createTargetMachine() const {
  return std::unique_ptr<TargetMachine>(getTarget(triple).createTargetMachine(
      triple, getBaseline(), "", TargetOptions(), Reloc::PIC_, std::nullopt,
      CodeGenOptLevel::Default));
}
