// Other placements beside MostAllocated, on 10,000 nodes. Each ratio is a quotient of CPU times.
#include <benchmark/benchmark.h>

#include <ctime>
#include <map>
#include <random>

#include "topology/placement.hpp"

namespace cohort {
namespace {

constexpr int kNodes = 10'000;
constexpr int kGpusPerNode = 8;
constexpr int kClusters = 128;

Tree makeTree(int nodesPerRack, int racksPerBlock) {
  std::vector<std::string> nodes;
  std::vector<Switch> racks;
  std::vector<Switch> blocks;
  Switch root{"root", {}, {}};
  for (int node = 0; node < kNodes; ++node) {
    const std::string number = std::to_string(kNodes + node);
    if (node % (nodesPerRack * racksPerBlock) == 0)
      root.switches.push_back(blocks.emplace_back(Switch{"b" + number, {}, {}}).name);
    if (node % nodesPerRack == 0)
      blocks.back().switches.push_back(racks.emplace_back(Switch{"r" + number, {}, {}}).name);
    racks.back().nodes.push_back(nodes.emplace_back("n" + number));
  }
  Topology fabric{{root}};
  fabric.switches.insert(fabric.switches.end(), blocks.begin(), blocks.end());
  fabric.switches.insert(fabric.switches.end(), racks.begin(), racks.end());
  return {nodes, fabric};
}

// A busy node has any number of GPUs in use.
std::vector<Room> makeRooms(const Tree& tree, Count busyPercent, Count gpusPerTask,
                            const Segment& segment = {}) {
  std::vector<Room> rooms;
  for (unsigned seed = 0; seed < kClusters; ++seed) {
    std::mt19937 random(seed);
    const auto below = [&](Count bound) { return static_cast<Count>(random()) % bound; };
    std::vector<Count> tasks(kNodes);
    for (Count& each : tasks)
      each = (below(100) < busyPercent ? below(kGpusPerNode) : kGpusPerNode) / gpusPerTask;
    rooms.emplace_back(tree, segment, std::move(tasks));
  }
  return rooms;
}

double secondsToPlace(const std::vector<Room>& rooms, const Extent& extent, Strategy strategy,
                      bool byVacancy = false) {
  const std::clock_t start = std::clock();
  for (const Room& room : rooms)
    benchmark::DoNotOptimize(place(room, extent, strategy, byVacancy ? &room : nullptr));
  return static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC / kClusters;
}

void compactPlacement(benchmark::State& state) {
  const Tree tree = makeTree(static_cast<int>(state.range(0)), static_cast<int>(state.range(1)));
  const std::vector<Room> rooms = makeRooms(tree, state.range(2), state.range(3));
  const Extent extent{Count{512} * kGpusPerNode / state.range(3), Mode::Preferred, 0, false, tree.islands()};
  // The best round of each, since a disturbance in one would skew the ratio.
  double compact = 1e9;
  double mostAllocated = 1e9;
  while (state.KeepRunning()) {
    mostAllocated = std::min(mostAllocated, secondsToPlace(rooms, extent, Strategy::MostAllocated));
    compact = std::min(compact, secondsToPlace(rooms, extent, Strategy::Compact));
  }
  state.counters["compact_us"] = compact * 1e6;
  state.counters["most_allocated_us"] = mostAllocated * 1e6;
  state.counters["ratio"] = compact / mostAllocated;
}

// In racks of 18 and blocks of 16 racks. The job prefers the lowest level that an idle cluster would offer.
void rackPlacements(benchmark::State& state) {
  const Tree tree = makeTree(18, 16);
  const Count nodes = state.range(0);
  const Count tasksPerNode = kGpusPerNode / state.range(2);
  const Extent extent{nodes * tasksPerNode, Mode::Preferred, nodes <= 64 ? 1 : 2, false, tree.islands()};
  const Extent inLayers{extent.tasks, Mode::Preferred, 2, true, tree.islands()};
  const Segment layers{std::min<Count>(nodes, 8) * tasksPerNode, 2, false, {{2 * tasksPerNode, 1}}};
  const std::vector<Room> rooms = makeRooms(tree, state.range(1), state.range(2));
  const std::vector<Room> layered = makeRooms(tree, state.range(1), state.range(2), layers);
  std::map<std::string, double> best;
  const auto keep = [&](const std::string& name, double seconds) {
    double& known = best.try_emplace(name, seconds).first->second;
    known = std::min(known, seconds);
  };
  while (state.KeepRunning()) {
    keep("plain", secondsToPlace(rooms, extent, Strategy::MostAllocated));
    keep("whole_racks", secondsToPlace(rooms, extent, Strategy::MostAllocated, true));
    keep("balanced", secondsToPlace(rooms, extent, Strategy::Balanced));
    keep("nested", secondsToPlace(layered, inLayers, Strategy::MostAllocated));
  }
  for (const auto& [name, seconds] : best) state.counters[name + "_ratio"] = seconds / best["plain"];
  state.counters.erase("plain_ratio");
  state.counters["most_allocated_us"] = best["plain"] * 1e6;
}

BENCHMARK(rackPlacements)
    ->ArgNames({"nodes", "busy%", "gpus"})
    ->ArgsProduct({{2, 8, 64, 512}, {0, 50, 90}, {1, kGpusPerNode}})
    ->Iterations(5)
    ->Unit(benchmark::kMillisecond);

BENCHMARK(compactPlacement)
    ->ArgNames({"rack", "block", "busy%", "gpus"})
    ->ArgsProduct({{16, 40}, {8, 25}, {0, 30, 60, 80, 95}, {1, kGpusPerNode}})
    ->Iterations(3)
    ->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace cohort
