//===- Files.cpp - Machines as JSON ---------------------------------------===//

#include "tile/Machine/Model.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Regex.h"

#include <nlohmann/json.hpp>
#include <sched.h>

using namespace mlir::tile;
using namespace mlir::tile::machine;
using Json = nlohmann::ordered_json;

static constexpr int kVersion = 1, kMostDepth = 16;
static constexpr double kMostWorkers = 1e12;

static constexpr std::pair<const char *, double Node::*> kFigures[] = {
    {"memory", &Node::memory},
    {"bandwidth", &Node::bandwidth},
    {"write_bandwidth", &Node::writeBandwidth},
    {"saturation", &Node::saturation},
    {"knee", &Node::knee},
    {"barrier", &Node::barrier},
    {"link", &Node::link},
    {"launch", &Node::launch}};
static constexpr std::pair<const char *, double Rates::*> kRates[] = {
    {"scalar", &Rates::scalar},
    {"elementwise", &Rates::elementwise},
    {"special", &Rates::special},
    {"rearranged", &Rates::rearranged}};
static constexpr const char *kProducts[] = {"f64",  "f32",      "tf32",   "f16",
                                            "bf16", "f8E4M3FN", "f8E5M2", "i8"};

static std::vector<Level> listLevelsBelow(Level parent, bool onGpu) {
  switch (parent) {
  case Level::Network:
    return {Level::Rank};
  case Level::Rank:
    return {Level::Domain, Level::Gpu};
  case Level::Domain:
  case Level::Cache:
  case Level::Gpu:
    if (onGpu)
      return {Level::Cache, Level::Cluster, Level::Block};
    return {Level::Cache, Level::Core};
  case Level::Cluster:
    return {Level::Block};
  case Level::Core:
  case Level::Block:
    break;
  }
  return {};
}

namespace {
/// Throws at the first mistake.
class Reader {
public:
  Node readRoot(Json &json) {
    if (json.is_object() && json.contains("version")) {
      if (json["version"] != kVersion)
        reject("version", "version 1, which is all that this release reads",
               json["version"]);
      json.erase("version");
    }
    return readNode(json, "", {Level::Network, Level::Rank}, /*onGpu=*/false,
                    /*copies=*/1, /*depth=*/0);
  }

private:
  [[noreturn]] static void reject(const std::string &path,
                                  const std::string &expected,
                                  const Json &got) {
    std::string shown =
        got.is_structured() ? std::string("an ") + got.type_name() : got.dump();
    throw std::runtime_error(llvm::formatv("{0}{1}expected {2}, got {3}", path,
                                           path.empty() ? "" : ": ", expected,
                                           shown));
  }

  static std::string join(const std::string &path, const std::string &key) {
    return path.empty() ? key : path + "." + key;
  }

  static double readFigure(const Json &json, const std::string &path) {
    if (!json.is_number() || json < 1e-15 || json > 1e30)
      reject(path, "a positive number", json);
    return json;
  }

  static int64_t readInteger(const Json &json, const std::string &path,
                             int64_t least, int64_t most) {
    if (!json.is_number_integer() || json < least || json > most)
      reject(path, llvm::formatv("an integer from {0} to {1}", least, most),
             json);
    return json;
  }

  static Level readLevel(const Json &json, const std::string &path,
                         const std::vector<Level> &allowed) {
    std::vector<llvm::StringRef> names;
    for (Level level : allowed)
      if (json == names.emplace_back(getName(level)).str())
        return level;
    reject(path, llvm::formatv("one of {0}", llvm::iterator_range(names)),
           json);
  }

  static std::string readTarget(const Json &json, const std::string &path,
                                Level level, bool onGpu) {
    if (onGpu && level != Level::Gpu)
      reject(path, "no target inside a GPU", json);
    llvm::Regex valid(onGpu ? "^(cuda:[0-9]{1,4}|sim:sm_[0-9]+a?)$"
                            : "^(interp|cpu|cpu:.+)$");
    if (!json.is_string() || !valid.match(json.get<std::string>()))
      reject(path,
             onGpu ? "cuda:NUMBER or sim:ARCH" : "cpu, cpu:NAME or interp",
             json);
    return json;
  }

  static Rates readRates(const Json &json, const std::string &path) {
    if (!json.is_object())
      reject(path, "an object", json);
    Rates rates;
    for (const auto &item : json.items()) {
      const std::string &key = item.key();
      const auto *known =
          llvm::find_if(kRates, [&](auto rate) { return key == rate.first; });
      if (known == std::end(kRates) && !llvm::is_contained(kProducts, key))
        reject(path,
               llvm::formatv(
                   "scalar, elementwise, special, rearranged, or one of {0}",
                   llvm::iterator_range(kProducts)),
               key);
      (known == std::end(kRates) ? rates.products[key] : rates.*known->second) =
          readFigure(item.value(), join(path, key));
    }
    return rates;
  }

  static void readField(Node &node, const std::string &key, const Json &value,
                        const std::string &path, bool onGpu) {
    std::string place = join(path, key);
    for (auto [name, figure] : kFigures)
      if (key == name) {
        node.*figure = readFigure(value, place);
        if ((key == "knee" || key == "saturation") &&
            (value < 1 || value > 1e9))
          reject(place, "a number from 1 to 1e9", value);
        return;
      }
    if (key == "count") {
      node.count = readInteger(value, place, 1, path.empty() ? 1 : INT32_MAX);
    } else if (key == "target") {
      node.target = readTarget(value, place, node.level, onGpu);
    } else if (key == "rates" && node.isWorker()) {
      node.rates = readRates(value, place);
    } else if (key == "processors" || (key == "children" && !node.isWorker())) {
      if (!value.is_array())
        reject(place, "an array", value);
      for (size_t index = 0; key == "processors" && index < value.size();
           ++index)
        node.processors.push_back(
            readInteger(value[index], place, 0, CPU_SETSIZE - 1));
    } else if (key != "level") {
      reject(path, llvm::formatv("a field that a {0} has", getName(node.level)),
             key);
    }
  }

  Node readNode(const Json &json, const std::string &path,
                const std::vector<Level> &allowed, bool onGpu, double copies,
                int depth) {
    if (!json.is_object() || depth > kMostDepth)
      reject(path, "an object, at most 16 levels down", json);
    Node node;
    node.level = readLevel(json.contains("level") ? json["level"] : Json(),
                           join(path, "level"), allowed);
    onGpu |= node.level == Level::Gpu;
    for (const auto &[key, value] : json.items())
      readField(node, key, value, path, onGpu);
    copies *= static_cast<double>(node.count);
    if ((nodes += copies) > kMostWorkers)
      reject(join(path, "count"), "a machine of at most 10^12 parts",
             node.count);
    for (size_t index = 0;
         json.contains("children") && index < json["children"].size(); ++index)
      node.children.push_back(readNode(
          json["children"][index],
          llvm::formatv("{0}[{1}]", join(path, "children"), index),
          listLevelsBelow(node.level, onGpu), onGpu, copies, depth + 1));
    if (node.level == Level::Network && node.children.empty())
      reject(join(path, "children"), "at least one rank", 0);
    return node;
  }

  double nodes = 0;
};
} // namespace

llvm::Expected<Node> machine::parse(llvm::StringRef text,
                                    llvm::StringRef name) {
  try {
    Json json = Json::parse(
        text.begin(), text.end(), [](int depth, Json::parse_event_t, Json &) {
          // Copying a value recurses.
          if (depth > 4 * kMostDepth)
            throw std::runtime_error("expected a machine of at most 16 levels");
          return true;
        });
    return Reader().readRoot(json);
  } catch (const Json::exception &error) {
    return llvm::createStringError(
        name + ": " + llvm::StringRef(error.what()).split("] ").second);
  } catch (const std::runtime_error &error) {
    return llvm::createStringError(name + ": " + error.what());
  }
}

/// Few digits of a measurement mean anything, and people edit these files.
static Json shorten(double figure) {
  double kept = std::stod(llvm::formatv("{0:e3}", figure));
  return kept >= 1 && kept < 1e18 && kept == std::floor(kept)
             ? Json(static_cast<int64_t>(kept))
             : Json(kept);
}

static void write(const Node &node, const std::string &inherited, Json &json) {
  json["level"] = getName(node.level);
  if (node.count != 1)
    json["count"] = node.count;
  if (!node.target.empty() && node.target != inherited)
    json["target"] = node.target;
  if (!node.processors.empty())
    json["processors"] = node.processors;
  for (auto [name, figure] : kFigures)
    if (node.*figure > 0)
      json[name] = shorten(node.*figure);
  for (auto [name, rate] : kRates)
    if (node.rates.*rate > 0)
      json["rates"][name] = shorten(node.rates.*rate);
  for (const auto &[name, rate] : node.rates.products)
    json["rates"][name] = shorten(rate);
  for (const Node &child : node.children)
    write(child, node.target.empty() ? inherited : node.target,
          json["children"].emplace_back());
}

std::string machine::print(const Node &root) {
  Json json = {{"version", kVersion}};
  write(root, "cpu", json);
  return json.dump(2) + "\n";
}
