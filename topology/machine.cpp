#include "topology/machine.hpp"

#include <fmt/format.h>
#include <hwloc.h>

#include <algorithm>
#include <charconv>
#include <fstream>
#include <map>
#include <memory>
#include <nlohmann/json.hpp>
#include <optional>

#include "topology/child_process.hpp"

namespace cohort {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Gpu, busId, model, deviceFile, cores, numaNode)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(NumaNode, socket, cores, gpus)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Machine, sockets, threads, numaNodes, numaNodeOfCore, gpus)

namespace {

constexpr std::size_t kMostXmlBytes = std::size_t{16} << 20;
constexpr std::chrono::seconds kLongestParse{20};
constexpr unsigned kNvidia = 0x10de;
constexpr unsigned kAmd = 0x1002;
constexpr int kFirstRenderDevice = 128;

using HwlocHandle = std::unique_ptr<hwloc_topology, decltype(&hwloc_topology_destroy)>;

// Like slurmd, it includes the CPUs that the process was not allowed to use.
HwlocHandle newTopology() {
  hwloc_topology_t topology = nullptr;
  if (hwloc_topology_init(&topology) != 0) throw std::bad_alloc();
  hwloc_topology_set_flags(topology, HWLOC_TOPOLOGY_FLAG_WHOLE_SYSTEM);
  hwloc_topology_set_io_types_filter(topology, HWLOC_TYPE_FILTER_KEEP_ALL);
  return {topology, &hwloc_topology_destroy};
}

std::vector<hwloc_obj_t> objectsAt(hwloc_topology_t topology, int depth) {
  std::vector<hwloc_obj_t> objects;
  for (hwloc_obj_t object = hwloc_get_obj_by_depth(topology, depth, 0); object != nullptr;
       object = object->next_cousin) {
    objects.push_back(object);
  }
  return objects;
}

// The NUMA node that is attached nearest to a core. Any second one there is other memory, such as HBM.
hwloc_obj_t memoryOwner(hwloc_obj_t object) {
  while (object->parent != nullptr && object->memory_arity == 0) object = object->parent;
  return object;
}

void addCores(hwloc_topology_t topology, std::span<const hwloc_obj_t> cores, Machine& machine) {
  std::map<hwloc_obj_t, int> sockets;
  std::map<std::pair<int, hwloc_obj_t>, int> numaNodes;
  for (hwloc_obj_t core : cores) {
    hwloc_obj_t package = hwloc_get_ancestor_obj_by_type(topology, HWLOC_OBJ_PACKAGE, core);
    const int socket = sockets.try_emplace(package, sockets.size()).first->second;
    const auto [numaNode, isNew] = numaNodes.try_emplace({socket, memoryOwner(core)}, numaNodes.size());
    if (isNew) machine.numaNodes.push_back({socket, {}, {}});
    machine.numaNodes[numaNode->second].cores.push_back(machine.cores());
    machine.numaNodeOfCore.push_back(numaNode->second);
  }
  machine.sockets = static_cast<int>(sockets.size());
}

// The N of a name such as "nvmlN" that software gives to a PCI device.
std::optional<int> numberIn(hwloc_obj_t device, std::string_view family) {
  for (hwloc_obj_t child = device->io_first_child; child != nullptr; child = child->next_sibling) {
    const std::string_view name = child->name != nullptr ? child->name : "";
    int number = 0;
    if (name.starts_with(family) &&
        std::from_chars(name.begin() + family.size(), name.end(), number).ec == std::errc()) {
      return number;
    }
  }
  return std::nullopt;
}

// Not every display controller is one: servers have a simple chip for their console.
bool isGpu(hwloc_obj_t device) {
  constexpr unsigned kDisplay = 0x03;
  constexpr unsigned kVga = 0x0300;
  constexpr unsigned kAccelerator = 0x12;
  const auto& pci = device->attr->pcidev;
  if (pci.class_id >> 8U != kDisplay && pci.class_id >> 8U != kAccelerator) return false;
  if (pci.vendor_id != kAmd) return pci.vendor_id == kNvidia || numberIn(device, "ze");
  return pci.class_id != kVga || numberIn(device, "rsmi") || numberIn(device, "renderD");
}

// AutoDetect puts NVIDIA's devices in PCI order, and the others in that of their files.
std::vector<hwloc_obj_t> gpusInDeviceOrder(hwloc_topology_t topology) {
  std::vector<hwloc_obj_t> devices = objectsAt(topology, HWLOC_TYPE_DEPTH_PCI_DEVICE);
  std::erase_if(devices, [](hwloc_obj_t device) { return !isGpu(device); });
  std::ranges::sort(devices, {}, [](hwloc_obj_t device) {
    const auto& pci = device->attr->pcidev;
    const bool nvidia = pci.vendor_id == kNvidia;
    const int number =
        nvidia ? 0 : numberIn(device, "renderD").value_or(numberIn(device, "rsmi").value_or(0));
    return std::tuple(nvidia, number, pci.domain, pci.bus, pci.dev, pci.func);
  });
  return devices;
}

std::string modelOf(hwloc_obj_t device) {
  for (hwloc_obj_t child = device->io_first_child; child != nullptr; child = child->next_sibling) {
    if (const char* model = hwloc_obj_get_info_by_name(child, "GPUModel")) return model;
  }
  const char* model = hwloc_obj_get_info_by_name(device, "PCIDevice");
  return model != nullptr ? model : "";
}

// `ordinal` counts the vendor's devices.
Gpu gpuOf(hwloc_topology_t topology, hwloc_obj_t device, int ordinal, std::span<const hwloc_obj_t> cores) {
  const auto& pci = device->attr->pcidev;
  Gpu gpu;
  gpu.busId = fmt::format("{:04x}:{:02x}:{:02x}.{:x}", pci.domain, pci.bus, pci.dev, pci.func);
  gpu.model = modelOf(device);
  gpu.deviceFile = pci.vendor_id == kNvidia
                       ? fmt::format("/dev/nvidia{}", ordinal)
                       : fmt::format("/dev/dri/renderD{}",
                                     numberIn(device, "renderD").value_or(kFirstRenderDevice + ordinal));
  for (hwloc_obj_t near = hwloc_get_non_io_ancestor_obj(topology, device); gpu.cores.empty();
       near = near->parent) {
    for (std::size_t core = 0; core < cores.size(); ++core) {
      if (hwloc_bitmap_intersects(cores[core]->cpuset, near->cpuset) != 0)
        gpu.cores.push_back(static_cast<int>(core));
    }
  }
  return gpu;
}

// GPUs that are equally close to several NUMA nodes are shared out among them, in order.
void addGpus(hwloc_topology_t topology, std::span<const hwloc_obj_t> cores, Machine& machine) {
  std::map<unsigned, int> ordinals;
  std::map<std::vector<int>, std::vector<int>> gpusNear;
  for (hwloc_obj_t device : gpusInDeviceOrder(topology)) {
    const Gpu gpu = gpuOf(topology, device, ordinals[device->attr->pcidev.vendor_id]++, cores);
    gpusNear[gpu.cores].push_back(static_cast<int>(machine.gpus.size()));
    machine.gpus.push_back(gpu);
  }
  for (const auto& [near, gpus] : gpusNear) {
    for (std::size_t at = 0; at < gpus.size(); ++at) {
      machine.gpus[gpus[at]].numaNode = machine.numaNodeOfCore[near[at * near.size() / gpus.size()]];
    }
  }
  for (int gpu = 0; gpu < std::ssize(machine.gpus); ++gpu)
    machine.numaNodes[machine.gpus[gpu].numaNode].gpus.push_back(gpu);
}

Machine machineOf(hwloc_topology_t topology) {
  const int coreDepth = hwloc_get_type_depth(topology, HWLOC_OBJ_CORE);
  const int threadDepth = hwloc_get_type_depth(topology, HWLOC_OBJ_PU);
  const std::vector<hwloc_obj_t> cores = objectsAt(topology, coreDepth >= 0 ? coreDepth : threadDepth);
  Machine machine;
  machine.threads = hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_PU);
  addCores(topology, cores, machine);
  addGpus(topology, cores, machine);
  return machine;
}

// As JSON, which is null if hwloc refuses the XML.
std::string load(const std::string& xml) {
  const HwlocHandle topology = newTopology();
  nlohmann::json machine;
  if (hwloc_topology_set_xmlbuffer(topology.get(), xml.c_str(), static_cast<int>(xml.size() + 1)) == 0 &&
      hwloc_topology_load(topology.get()) == 0) {
    machine = machineOf(topology.get());
  }
  return machine.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

// The N of /dev/nvidiaN need not follow PCI order. Only the driver knows it; hwloc does not.
void askNvidiaDriver(Gpu& gpu) {
  std::ifstream information(fmt::format("/proc/driver/nvidia/gpus/{}/information", gpu.busId));
  for (std::string word; information >> word;) {
    if (int minor = 0; word == "Minor:" && information >> minor) {
      gpu.deviceFile = fmt::format("/dev/nvidia{}", minor);
    }
  }
}

[[noreturn]] void explainRefusal(const std::string& path, std::string_view xml) {
  const std::size_t root = xml.find("<topology");
  if (root == std::string_view::npos)
    throw InputError(path, 1, "not hwloc XML in UTF-8; write it with `lstopo --of xml`");
  const auto lineAt = [&](std::size_t at) { return 1 + std::ranges::count(xml.substr(0, at), '\n'); };
  if (xml.find("</topology>") == std::string_view::npos) {
    throw InputError(path, lineAt(xml.size() - 1), "the file is cut short: </topology> is missing");
  }
  if (xml.substr(root).starts_with("<topology version=\"3")) {
    throw InputError(
        path, lineAt(root),
        fmt::format("XML format version 3.0 is too new for the installed hwloc {}; write the file with "
                    "`lstopo --of xml --export-xml-flags v2`",
                    HWLOC_VERSION));
  }
  throw InputError(path, lineAt(root),
                   "hwloc cannot load this XML; `HWLOC_XML_VERBOSE=1 lstopo -i FILE` says why");
}

}  // namespace

// hwloc trusts its XML: a missing attribute is enough to crash it.
Machine parseMachine(const InputFile& file) {
  std::string xml = file.text;
  std::erase(xml, '\r');
  if (xml.find("</topology>") == std::string::npos) explainRefusal(file.path, xml);
  const std::optional<std::string> answer = inChildProcess([&] { return load(xml); }, kLongestParse);
  if (!answer) {
    throw InputError(file.path, 1,
                     "this XML makes hwloc crash or hang; write it anew with `lstopo --of xml`");
  }
  const auto loaded = nlohmann::json::parse(*answer);
  if (loaded.is_null()) explainRefusal(file.path, xml);
  auto machine = loaded.get<Machine>();
  if (machine.cores() == 0) throw InputError(file.path, 1, "the machine has no cores");
  return machine;
}

Machine readMachine(const std::filesystem::path& path) {
  return parseMachine(readInput(path, kMostXmlBytes));
}

Machine discoverMachine() {
  const HwlocHandle topology = newTopology();
  if (hwloc_topology_load(topology.get()) != 0)
    throw std::runtime_error("hwloc cannot describe this machine");
  Machine machine = machineOf(topology.get());
  for (Gpu& gpu : machine.gpus) askNvidiaDriver(gpu);
  return machine;
}

std::string formatRanges(std::span<const int> numbers) {
  std::string text;
  for (std::size_t first = 0, last = 0; first < numbers.size(); first = ++last) {
    while (last + 1 < numbers.size() && numbers[last + 1] == numbers[last] + 1) ++last;
    text += fmt::format("{}{}", first > 0 ? "," : "", numbers[first]);
    if (last > first) text += fmt::format("-{}", numbers[last]);
  }
  return text;
}

}  // namespace cohort
