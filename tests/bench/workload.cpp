#include "tests/bench/workload.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <sstream>

#include "conf/policy_reader.hpp"
#include "conf/state_file.hpp"

namespace cohort {
namespace {

constexpr std::array<std::string_view, 3> kFlavors{"h100", "a100", "l40"};
constexpr Amount kGpus = 8;
constexpr Amount kCpus = 128;
constexpr Amount kMiB = 1 << 20;
constexpr int kRack = 20;
constexpr int kBlock = 25;
constexpr int kFanOut = 10;
constexpr Time kNow = 10'000'000;
constexpr Time kHour = 3600;

// Whole racks of one flavor, in three stretches.
std::string_view flavorOf(int node, int nodes) {
  const int racks = (nodes + kRack - 1) / kRack;
  return kFlavors[node / kRack * kFlavors.size() / racks];
}

std::string manifest(std::string_view kind, std::string_view name, std::string_view spec) {
  return fmt::format("---\napiVersion: kueue.x-k8s.io/v1beta2\nkind: {}\nmetadata: {{name: {}}}\nspec:\n{}",
                     kind, name, spec);
}

std::string queueManifest(std::string_view name, std::string_view cohort, Amount gpus, int weight) {
  std::string spec = fmt::format(
      "  cohortName: {}\n  fairSharing: {{weight: {}}}\n"
      "  preemption: {{reclaimWithinCohort: Any, withinClusterQueue: LowerPriority}}\n"
      "  resourceGroups:\n  - coveredResources: [cpu, memory, gres/gpu]\n    flavors:\n",
      cohort, weight);
  for (const auto flavor : kFlavors) {
    spec += fmt::format(
        "    - name: {}\n      resources:\n      - {{name: cpu, nominalQuota: {}}}\n"
        "      - {{name: memory, nominalQuota: {}Mi}}\n      - {{name: gres/gpu, nominalQuota: {}}}\n",
        flavor, gpus * kCpus / kGpus, gpus * kMiB / kGpus, gpus);
  }
  return manifest("ClusterQueue", name, spec);
}

}  // namespace

Workload::Workload(Scale scale, unsigned seed) : scale_(scale), random_(seed) {
  std::vector<double> activity(scale.queues - 1);
  std::lognormal_distribution<double> skewed(0, 1);
  for (double& each : activity) each = skewed(random_);
  team_ = {activity.begin(), activity.end()};
  state_.now = kNow;
  state_.skipImpossibleJobs = true;
  addNodes();
  addRunningJobs();
  for (int i = scale.pending; i > 0; --i) state_.jobs.push_back(nextJob(kNow - i));
}

template <typename T>
T Workload::draw(std::initializer_list<T> values, std::initializer_list<double> weights) {
  return values.begin()[std::discrete_distribution<int>(weights)(random_)];
}

void Workload::addNodes() {
  std::vector<Switch> blocks;
  for (int node = 0; node < scale_.nodes; ++node) {
    state_.nodes.push_back({.name = fmt::format("n{:05}", node),
                            .features = {std::string(flavorOf(node, scale_.nodes))},
                            .resources = {{"cpu", kCpus}, {"memory", kMiB}, {"gres/gpu", kGpus}}});
    if (node % (kRack * kBlock) == 0) blocks.push_back({.name = fmt::format("block{:03}", blocks.size())});
    if (node % kRack == 0) {
      fabric_.switches.push_back({.name = fmt::format("rack{:04}", node / kRack)});
      blocks.back().switches.push_back(fabric_.switches.back().name);
    }
    fabric_.switches.back().nodes.push_back(state_.nodes.back().name);
  }
  Switch spine{.name = "spine"};
  for (const Switch& block : blocks) spine.switches.push_back(block.name);
  fabric_.switches.insert(fabric_.switches.end(), blocks.begin(), blocks.end());
  fabric_.switches.push_back(spine);
}

// Each job goes to the next nodes with room from a random one on, which scatters teams as months of use do.
void Workload::addRunningJobs() {
  std::vector<Amount> idle(scale_.nodes, kGpus);
  auto wanted = static_cast<Amount>(scale_.fill * scale_.nodes * kGpus);
  for (int tries = 0; wanted > 0 && tries < 4 * scale_.nodes; ++tries) {
    Job job = nextJob(kNow);
    const Amount gpus = amountOf(job.variant().shape.perTask, kGpu);
    const auto first = static_cast<int>(random_() % scale_.nodes);
    const auto flavor = flavorOf(first, scale_.nodes);
    for (int step = 0; step < scale_.nodes && std::ssize(job.holdings) < job.variant().shape.tasks; ++step) {
      const int node = (first + step) % scale_.nodes;
      if (idle[node] >= gpus && flavorOf(node, scale_.nodes) == flavor) job.holdings.push_back({node, 1});
    }
    if (std::ssize(job.holdings) < job.variant().shape.tasks) continue;
    for (const Holding& holding : job.holdings) idle[holding.node] -= gpus;
    wanted -= gpus * job.variant().shape.tasks;
    for (const auto& [resource, amount] : job.variant().shape.perTask) job.flavors[resource] = flavor;
    job.running = true;
    job.constraint.clear();
    job.submitTime = job.startTime = kNow - 1 - static_cast<Time>(random_() % (job.variant().timeLimit - 1));
    state_.jobs.push_back(std::move(job));
  }
}

Job Workload::nextJob(Time now) {
  const auto gpus = draw<Amount>({1, 2, 4, 8, 16, 32, 64, 128}, {46, 17, 15, 17, 3, 1.5, 0.4, 0.1});
  const Amount perNode = std::min(gpus, kGpus);
  // One job in twenty has a size of memory all its own.
  const Amount memory = random_() % 20 == 0 ? static_cast<Amount>(1024 + random_() % 100'000)
                                            : 1024 * draw<Amount>({16, 32, 64, 96, 128}, {2, 4, 4, 1, 1});
  Job job{
      .id = ++lastId_,
      .variants = {{.queue = fmt::format("team{}", team_(random_)),
                    .priority = draw<int>({0, 10, 100}, {2, 7, 1}),
                    .timeLimit = kHour * draw<Time>({1, 4, 12, 24, 72}, {2, 3, 2, 3, 1}),
                    .shape = {.tasks = gpus / perNode,
                              .perTask = {{"cpu", perNode * draw<Amount>({2, 4, 8, 12, 16}, {1, 3, 4, 1, 1})},
                                          {"memory", perNode * memory},
                                          {"gres/gpu", perNode}}},
                    .topology = JobDefaults().topology}},
      .submitTime = now,
      .constraint = draw<std::string>({"", "h100", "a100", "h100|a100"}, {7, 1, 1, 1})};
  job.variant().partition = job.variant().queue;
  if (job.variant().shape.tasks > 1 && random_() % 4 == 0)
    job.variant().topology = {Mode::Required, draw<std::string>({"rack", "block"}, {1, 1})};
  return job;
}

Job Workload::ownerJob(Count nodes, TopologyRequest topology) {
  return {.id = ++lastId_,
          .variants = {{.partition = "owner",
                        .queue = "owner",
                        .shape = {.tasks = nodes,
                                  .perTask = {{"cpu", kCpus / 2}, {"memory", kMiB / 2}, {"gres/gpu", kGpus}}},
                        .topology = std::move(topology)}},
          .submitTime = kNow};
}

std::string Workload::policyText() const {
  std::string text =
      "apiVersion: config.kueue.x-k8s.io/v1beta2\nkind: Configuration\n"
      "fairSharing: {preemptionStrategies: [LessThanOrEqualToFinalShare, LessThanInitialShare]}\n";
  text +=
      manifest("Topology", "fabric",
               "  levels: [{nodeLabel: block}, {nodeLabel: rack}, {nodeLabel: kubernetes.io/hostname}]\n");
  for (const auto flavor : kFlavors) {
    text += manifest("ResourceFlavor", flavor,
                     fmt::format("  nodeLabels: {{gpu: {}}}\n  topologyName: fabric\n", flavor));
  }
  const int teams = scale_.queues - 1;
  const Amount perFlavor = scale_.nodes * kGpus / std::ssize(kFlavors);
  const Amount shared = perFlavor - perFlavor / 20;
  for (int team = 0; team < teams; ++team) {
    const int department = team / kFanOut;
    const std::string division = fmt::format("division{}", department / kFanOut);
    const std::string parent = fmt::format("department{}", department);
    if (team % (kFanOut * kFanOut) == 0) text += manifest("Cohort", division, "  parentName: site\n");
    if (team % kFanOut == 0) text += manifest("Cohort", parent, fmt::format("  parentName: {}\n", division));
    const Amount gpus = shared * (team + 1) / teams - shared * team / teams;
    text += queueManifest(fmt::format("team{}", team), parent, gpus, 1 + team % 3);
  }
  return text + queueManifest("owner", "site", perFlavor - shared, 1);
}

Policy Workload::policy() const { return parsePolicy({{"cohort.yaml", policyText()}}).policy; }

void Workload::write(const std::filesystem::path& folder) const {
  std::filesystem::create_directories(folder);
  const auto save = [&](const char* name, const std::string& text) {
    std::ofstream file(folder / name);
    file.exceptions(std::ios::failbit | std::ios::badbit);
    file << text << std::flush;
  };
  std::string switches;
  for (const Switch& each : fabric_.switches) {
    const bool leaf = each.switches.empty();
    switches += fmt::format("SwitchName={} {}={}\n", each.name, leaf ? "Nodes" : "Switches",
                            fmt::join(leaf ? each.nodes : each.switches, ","));
  }
  save("cohort.yaml", policyText());
  save("topology.conf", switches);
  std::ostringstream state;
  writeState(state, state_, {});
  save("state.json", state.str());
}

}  // namespace cohort
