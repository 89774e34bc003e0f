#include "conf/machines.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <climits>
#include <cstring>
#include <numeric>

#include "topology/hostlist.hpp"

namespace cohort {
namespace {

// The node's cores, where slurm.conf's count is unknown: a CPU is either a core or a thread.
int coresOf(const Node& node, const Machine& machine) {
  const Amount cpus = amountOf(node.resources, kCpu);
  return static_cast<int>(cpus == machine.threads ? machine.cores() : cpus / node.cpusPerCore);
}

// Rounded up, since CPUs that are set aside for the system are missing from the node's count.
Amount cpusPerCore(const Node& node, const Machine& machine) {
  return std::max(node.cpusPerCore, (amountOf(node.resources, kCpu) + machine.cores() - 1) / machine.cores());
}

std::vector<int> upTo(std::size_t count) {
  std::vector<int> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

// Why the machine's indices cannot be the node's, or nothing.
std::string mismatch(const Machine& machine, const Node& node, int cores) {
  const Amount gpus = amountOf(node.resources, kGpu);
  if (cores == machine.cores() && gpus == std::ssize(machine.gpus)) return "";
  return fmt::format(
      "the file has {} cores and {} GPUs, but slurm.conf has {} and {}, so the file is not used",
      machine.cores(), machine.gpus.size(), cores, gpus);
}

// With numa_node_as_socket, Slurm's sockets are the NUMA nodes.
bool socketsAgree(const Machine& machine, int sockets) {
  return sockets == machine.sockets || sockets == std::ssize(machine.numaNodes);
}

// In Links=, a device marks itself with -1.
int ownPlaceIn(const std::string* links) {
  const std::size_t own = links != nullptr ? links->find("-1") : std::string::npos;
  return own == std::string::npos ? INT_MAX
                                  : static_cast<int>(std::ranges::count(links->substr(0, own), ','));
}

}  // namespace

bool Machines::Device::suits(const Machine& machine, int gpu) const {
  return cores.empty() || std::ranges::includes(cores, machine.numaNodes[machine.gpus[gpu].numaNode].cores);
}

Machines::Machines(const Settings& settings, const std::filesystem::path& gresConf) {
  for (const HwlocFile& file : settings.hwloc) {
    const auto described = std::make_shared<const Described>(Described{file.path, readMachine(file.path)});
    for (const std::string& node : file.nodes) {
      const std::string& earlier = byNode_.try_emplace(node, described).first->second->path;
      if (earlier != file.path)
        throw InputError(file.path, 1, fmt::format("{} describes {} too", earlier, node));
    }
  }
  std::error_code ignored;
  if (!byNode_.empty() && std::filesystem::exists(gresConf, ignored)) readGresConf(gresConf);
  for (const auto& [node, described] : byNode_) {
    if (auto machine = inOrderOfGresConf(node, described->machine)) reordered_[node] = std::move(*machine);
  }
}

void Machines::readGresConf(const std::filesystem::path& path) {
  for (const ConfLine& line : parseConfLines(readInput(path, kMostConfBytes))) {
    const std::string* name = line.find("Name");
    const std::string* files = line.find("File");
    if (name == nullptr || *name != "gpu" || files == nullptr) continue;
    std::vector<int> cores;
    try {
      if (const std::string* ranges = line.find("Cores")) cores = parseRanges(*ranges);
    } catch (const std::invalid_argument& error) {
      line.origin.refuse(error.what());
    }
    const std::string* nodes = line.find("NodeName");
    const std::vector<std::string> devices = expandHostlistAt(line.origin, *files);
    for (const std::string& node :
         nodes != nullptr ? expandHostlistAt(line.origin, *nodes) : std::vector<std::string>{""}) {
      if (!node.empty() && !byNode_.contains(node)) continue;
      for (const std::string& file : devices) {
        devices_[node].push_back({file, cores, ownPlaceIn(line.find("Links")), line.origin});
      }
    }
  }
}

const Machine* Machines::of(const std::string& node) const {
  if (const auto found = reordered_.find(node); found != reordered_.end()) return &found->second;
  const auto found = byNode_.find(node);
  return found == byNode_.end() ? nullptr : &found->second->machine;
}

// Slurm numbers GPUs by their links, and else in the order of their files.
std::vector<Machines::Device> Machines::devicesOf(const std::string& node) const {
  std::vector<Device> devices;
  for (const std::string& key : {std::string(), node}) {
    if (devices_.contains(key)) std::ranges::copy(devices_.at(key), std::back_inserter(devices));
  }
  std::ranges::sort(devices, [](const Device& a, const Device& b) {
    return a.linkIndex != b.linkIndex ? a.linkIndex < b.linkIndex
                                      : strverscmp(a.file.c_str(), b.file.c_str()) < 0;
  });
  return devices;
}

// Device files need not follow PCI order. If the GPUs suit their Cores= only in another order, that is it.
std::optional<Machine> Machines::inOrderOfGresConf(const std::string& node, const Machine& machine) const {
  const std::vector<Device> devices = devicesOf(node);
  std::vector<int> indices = upTo(devices.size());
  const auto agrees = [&](int index) { return devices[index].suits(machine, index); };
  if (devices.size() != machine.gpus.size() || std::ranges::all_of(indices, agrees)) return std::nullopt;

  Machine reordered = machine;
  for (NumaNode& numaNode : reordered.numaNodes) numaNode.gpus.clear();
  std::vector<int> left = indices;
  std::ranges::stable_sort(indices, {}, [&](int index) {
    return std::pair(devices[index].cores.empty(), devices[index].cores.size());
  });
  for (const int index : indices) {
    const auto gpu =
        std::ranges::find_if(left, [&](int each) { return devices[index].suits(machine, each); });
    if (gpu == left.end()) return std::nullopt;
    reordered.gpus[index] = machine.gpus[*gpu];
    reordered.numaNodes[machine.gpus[*gpu].numaNode].gpus.push_back(index);
    left.erase(gpu);
  }
  return reordered;
}

std::vector<std::string> Machines::checkDevices(const std::string& node, const Described& described) const {
  const std::vector<Device> devices = devicesOf(node);
  const Machine& machine = described.machine;
  if (devices.empty()) return {};  // AutoDetect finds them.
  if (devices.size() != machine.gpus.size()) {
    return {devices.front().origin.warning(fmt::format("{} GPUs are listed, but {} has {}", devices.size(),
                                                       described.path, machine.gpus.size()))};
  }
  const char* proviso =
      reordered_.contains(node) ? " if device files are in PCI order; gres.conf is believed" : "";
  std::vector<std::string> messages;
  for (int at = 0; at < std::ssize(devices); ++at) {
    const Device& device = devices[at];
    const std::vector<int>& near = machine.numaNodes[machine.gpus[at].numaNode].cores;
    if (device.suits(machine, at)) continue;
    messages.push_back(device.origin.warning(fmt::format("{} has Cores={}, but {} puts it at cores {}{}",
                                                         device.file, formatRanges(device.cores),
                                                         described.path, formatRanges(near), proviso)));
  }
  return messages;
}

std::vector<std::string> Machines::attach(std::span<Node> nodes, std::span<const NodeLayout> layouts) const {
  std::map<std::string, std::vector<std::string>> nodesOfMessage;
  for (std::size_t at = 0; at < nodes.size(); ++at) {
    Node& node = nodes[at];
    const auto found = byNode_.find(node.name);
    if (found == byNode_.end()) continue;
    const auto& [path, machine] = *found->second;
    const NodeLayout layout =
        layouts.empty() ? NodeLayout{machine.sockets, coresOf(node, machine)} : layouts[at];
    node.cells.clear();
    if (const std::string cause = mismatch(machine, node, layout.cores); !cause.empty()) {
      nodesOfMessage[Origin{path}.warning(cause)].push_back(node.name);
      continue;
    }
    node.cells = cellsHeld(machine, node, upTo(machine.cores()), upTo(machine.gpus.size()));
    std::vector<std::string> messages = checkDevices(node.name, *found->second);
    if (!socketsAgree(machine, layout.sockets)) {
      messages.push_back(Origin{path}.warning(
          fmt::format("the file has {} sockets, but slurm.conf has {}", machine.sockets, layout.sockets)));
    }
    for (const std::string& message : messages) nodesOfMessage[message].push_back(node.name);
  }
  std::vector<std::string> messages;
  messages.reserve(nodesOfMessage.size());
  for (const auto& [message, names] : nodesOfMessage)
    messages.push_back(fmt::format("{} (on {})", message, compressHostlist(names)));
  return messages;
}

std::vector<Cell> cellsHeld(const Machine& machine, const Node& node, std::span<const int> cores,
                            std::span<const int> gpus) {
  std::vector<Cell> cells;
  cells.reserve(machine.numaNodes.size());
  for (const NumaNode& numaNode : machine.numaNodes) cells.push_back({numaNode.socket, 0, 0});
  const Amount cpus = cpusPerCore(node, machine);
  for (const int core : cores) {
    if (core < machine.cores()) cells[machine.numaNodeOfCore[core]].cpus += cpus;
  }
  for (const int gpu : gpus) {
    if (gpu < std::ssize(machine.gpus)) ++cells[machine.gpus[gpu].numaNode].gpus;
  }
  return cells;
}

std::vector<int> parseRanges(std::string_view ranges) {
  constexpr std::size_t kMostDigits = 9;
  std::vector<int> numbers;
  if (ranges.empty()) return numbers;
  for (const std::string& name :
       expandHostlist(ranges.starts_with('[') ? fmt::format("n{}", ranges) : fmt::format("n[{}]", ranges))) {
    if (name.size() > kMostDigits)
      throw std::invalid_argument(fmt::format("{} is too large", name.substr(1)));
    numbers.push_back(std::stoi(name.substr(1)));
  }
  std::ranges::sort(numbers);
  return numbers;
}

}  // namespace cohort
