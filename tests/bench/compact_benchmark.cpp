// Compact beside MostAllocated, for a job of 512 nodes on 10,000. The counter `ratio` is the quotient of
// their CPU times.
#include <benchmark/benchmark.h>

#include <ctime>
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
  Fabric fabric{{root}, {}};
  fabric.switches.insert(fabric.switches.end(), blocks.begin(), blocks.end());
  fabric.switches.insert(fabric.switches.end(), racks.begin(), racks.end());
  return {nodes, fabric};
}

// A busy node has any number of GPUs in use.
std::vector<Room> makeRooms(const Tree& tree, Count busyPercent, Count gpusPerTask) {
  std::vector<Room> rooms;
  for (unsigned seed = 0; seed < kClusters; ++seed) {
    std::mt19937 random(seed);
    const auto below = [&](Count bound) { return static_cast<Count>(random()) % bound; };
    std::vector<Count> tasks(kNodes);
    for (Count& each : tasks)
      each = (below(100) < busyPercent ? below(kGpusPerNode) : kGpusPerNode) / gpusPerTask;
    rooms.emplace_back(tree, Segment{}, std::move(tasks));
  }
  return rooms;
}

double secondsToPlace(const std::vector<Room>& rooms, const Extent& extent, Strategy strategy) {
  const std::clock_t start = std::clock();
  for (const Room& room : rooms) benchmark::DoNotOptimize(place(room, extent, strategy));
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

BENCHMARK(compactPlacement)
    ->ArgNames({"rack", "block", "busy%", "gpus"})
    ->ArgsProduct({{16, 40}, {8, 25}, {0, 30, 60, 80, 95}, {1, kGpusPerNode}})
    ->Iterations(3)
    ->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace cohort
