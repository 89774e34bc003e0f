#include "cli/topology/discover.hpp"

#include <fmt/format.h>

#include "base/text.hpp"
#include "cli/output/words.hpp"

namespace cohort {
namespace {

std::string drawing(const Machine& machine) {
  std::string text;
  for (std::size_t at = 0; at < machine.numaNodes.size(); ++at) {
    const NumaNode& numaNode = machine.numaNodes[at];
    if (at == 0 || numaNode.socket != machine.numaNodes[at - 1].socket)
      text += fmt::format("# socket{}\n", numaNode.socket);
    text += fmt::format("#   numa{}: cores {}\n", at, formatRanges(numaNode.cores));
    for (const int index : numaNode.gpus) {
      const Gpu& gpu = machine.gpus[index];
      text += fmt::format("#     gpu{}: {}{}{}\n", index, gpu.busId, gpu.model.empty() ? "" : " ",
                          printable(gpu.model));
    }
  }
  return text;
}

// Slurm binds a GPU to whole sockets, and from release 24.11 refuses any other Cores=.
std::vector<int> coresOfNearSockets(const Machine& machine, const Gpu& gpu) {
  const auto socketOf = [&](int core) { return machine.numaNodes[machine.numaNodeOfCore[core]].socket; };
  std::vector<int> cores;
  for (int core = 0; core < machine.cores(); ++core) {
    if (socketOf(core) >= socketOf(gpu.cores.front()) && socketOf(core) <= socketOf(gpu.cores.back()))
      cores.push_back(core);
  }
  return cores;
}

}  // namespace

std::string describeMachine(const Machine& machine, const std::string& nodeName) {
  const std::string node = printable(nodeName);
  std::string text =
      fmt::format("# {}: {}, {}, {}, {}\n{}", node, counted(machine.sockets, "socket"),
                  counted(std::ssize(machine.numaNodes), "NUMA node"), counted(machine.cores(), "core"),
                  counted(std::ssize(machine.gpus), "GPU"), drawing(machine));
  text +=
      fmt::format("\n# For slurm.conf:\nNodeName={} Sockets={} CoresPerSocket={} ThreadsPerCore={}{}\n", node,
                  machine.sockets, machine.cores() / machine.sockets, machine.threads / machine.cores(),
                  machine.gpus.empty() ? "" : fmt::format(" Gres=gpu:{}", machine.gpus.size()));
  text += machine.gpus.empty() ? "\n# Without GPUs, gres.conf needs no line.\n" : "\n# For gres.conf:\n";
  for (const Gpu& gpu : machine.gpus) {
    text += fmt::format("NodeName={} Name=gpu File={} Cores={}\n", node, gpu.deviceFile,
                        formatRanges(coresOfNearSockets(machine, gpu)));
  }
  return text;
}

}  // namespace cohort
