//===- Artifact.cpp - Reading what the compiler emitted -------------------===//

#include "Support.h"

#include <algorithm>
#include <charconv>
#include <cstring>
#include <elf.h>

using namespace mlir::tile;
using namespace mlir::tile::runtime;

static constexpr std::string_view kSpace = " \t\r\n";

static void skip(std::string_view &text, size_t count) {
  text.remove_prefix(std::min(count, text.size()));
}

/// `size` bytes from `offset`, if all of them are there.
static std::optional<std::string_view> cut(std::string_view image,
                                           uint64_t offset, uint64_t size) {
  if (offset > image.size() || size > image.size() - offset)
    return std::nullopt;
  return image.substr(offset, size);
}

/// `count` records from `offset`, if all of them are there.
template <typename Record>
static std::optional<std::vector<Record>>
readTable(std::string_view image, uint64_t offset, uint32_t count) {
  std::optional<std::string_view> bytes =
      cut(image, offset, count * sizeof(Record));
  if (!bytes)
    return std::nullopt;
  std::vector<Record> records(count);
  bytes->copy(reinterpret_cast<char *>(records.data()), bytes->size());
  return records;
}

static Elf64_Ehdr readElfHeader(std::string_view image) {
  Elf64_Ehdr header = {};
  image.copy(reinterpret_cast<char *>(&header), sizeof(header));
  return header;
}

ArtifactKind runtime::identifyArtifact(std::string_view image) {
  if (image.starts_with(ELFMAG)) {
    Elf64_Ehdr header = readElfHeader(image);
    if (header.e_machine == EM_CUDA)
      return ArtifactKind::Cubin;
    return header.e_type == ET_REL ? ArtifactKind::Object
                                   : ArtifactKind::SharedLibrary;
  }
  // PTX opens with its version, after any comments.
  for (;;) {
    skip(image, image.find_first_not_of(kSpace));
    if (!image.starts_with("//"))
      break;
    skip(image, image.find('\n'));
  }
  return image.starts_with(".version") ? ArtifactKind::Ptx
                                       : ArtifactKind::Unknown;
}

Outcome runtime::checkElfIsWhole(std::string_view image) {
  Elf64_Ehdr header = readElfHeader(image);
  auto sections = readTable<Elf64_Shdr>(image, header.e_shoff, header.e_shnum);
  auto segments = readTable<Elf64_Phdr>(image, header.e_phoff, header.e_phnum);
  auto hasSection = [&](const Elf64_Shdr &section) {
    // A cubin has further kinds of section that take no room in the file.
    return (section.sh_type != SHT_PROGBITS && section.sh_type != SHT_SYMTAB &&
            section.sh_type != SHT_STRTAB) ||
           cut(image, section.sh_offset, section.sh_size);
  };
  auto hasSegment = [&](const Elf64_Phdr &segment) {
    return cut(image, segment.p_offset, segment.p_filesz).has_value();
  };
  if (image.size() < sizeof(header) || header.e_ident[EI_CLASS] != ELFCLASS64 ||
      !sections || !segments || !std::ranges::all_of(*sections, hasSection) ||
      !std::ranges::all_of(*segments, hasSegment))
    return fail(TILE_ERROR_INVALID_ARTIFACT, "truncated or damaged ELF file");
  return {};
}

/// The initial content of the description's global in a whole cubin.
static std::optional<std::string> findInCubin(std::string_view image) {
  Elf64_Ehdr header = readElfHeader(image);
  auto sections = *readTable<Elf64_Shdr>(image, header.e_shoff, header.e_shnum);
  auto getContent = [&](size_t index) {
    if (index >= sections.size())
      return std::string_view();
    return cut(image, sections[index].sh_offset, sections[index].sh_size)
        .value_or("");
  };
  for (const Elf64_Shdr &table : sections) {
    if (table.sh_type != SHT_SYMTAB)
      continue;
    auto symbols = *readTable<Elf64_Sym>(image, table.sh_offset,
                                         table.sh_size / sizeof(Elf64_Sym));
    for (const Elf64_Sym &symbol : symbols) {
      std::string_view name = getContent(table.sh_link);
      skip(name, symbol.st_name);
      if (name.substr(0, name.find('\0')) != kDescriptionSymbol)
        continue;
      if (auto bytes =
              cut(getContent(symbol.st_shndx), symbol.st_value, symbol.st_size))
        return std::string(*bytes);
    }
  }
  return std::nullopt;
}

/// The bytes of `.b8 tile_launch_description[N] = {123, 34, ...}`.
static std::optional<std::string> findInPtx(std::string_view text) {
  skip(text, text.find(concat(".b8 ", kDescriptionSymbol, "[")));
  skip(text, text.find('{'));
  std::string bytes;
  while (text.starts_with('{') || text.starts_with(',')) {
    skip(text, text.find_first_not_of(kSpace, 1));
    uint8_t byte = 0;
    auto [end, error] =
        std::from_chars(text.data(), text.data() + text.size(), byte);
    if (error != std::errc())
      return std::nullopt;
    bytes.push_back(static_cast<char>(byte));
    skip(text, text.find_first_not_of(kSpace, end - text.data()));
  }
  return text.starts_with('}') ? std::optional(bytes) : std::nullopt;
}

Outcome runtime::extractDescription(std::string_view image, std::string &json) {
  std::optional<std::string> found;
  switch (identifyArtifact(image)) {
  case ArtifactKind::Ptx:
    found = findInPtx(image);
    break;
  case ArtifactKind::Cubin:
    if (Outcome whole = checkElfIsWhole(image); whole.failed())
      return whole;
    found = findInCubin(image);
    break;
  case ArtifactKind::Object:
  case ArtifactKind::SharedLibrary:
    return fail(TILE_ERROR_INVALID_ARTIFACT,
                "expected PTX or a cubin, got CPU code");
  case ArtifactKind::Unknown:
    return fail(TILE_ERROR_INVALID_ARTIFACT,
                "not an artifact of tile-translate");
  }
  if (!found)
    return fail(TILE_ERROR_INVALID_ARTIFACT,
                "not an artifact of tile-translate: found no complete '",
                kDescriptionSymbol, "'");
  json = found->substr(0, found->find('\0'));
  return {};
}

Outcome runtime::readDescription(std::string_view json, bool forCpu,
                                 LaunchDescription &description) {
  std::string error;
  std::optional<LaunchDescription> parsed = parseLaunchDescription(json, error);
  if (!parsed)
    return fail(TILE_ERROR_INVALID_ARTIFACT, error);
  if ((parsed->target == "cpu") != forCpu)
    return fail(TILE_ERROR_INVALID_ARTIFACT, "expected code for a ",
                forCpu ? "CPU" : "GPU", ", got code for '", parsed->target,
                "'");
  description = std::move(*parsed);
  return {};
}
