#include "cli/simulate/fit_to_nodes.hpp"

#include <algorithm>
#include <array>
#include <unordered_map>

#include "base/interner.hpp"
#include "cli/holdings.hpp"
#include "cli/simulate/replay.hpp"

namespace cohort {
namespace {

std::string_view leadingResourceOf(const Shape& shape) { return shape.perTask.contains(kGpu) ? kGpu : kCpu; }

void dropConstraint(Job& job, const std::vector<Node>& /*nodes*/) { job.constraint.clear(); }

void dropOtherDevices(Job& job, const std::vector<Node>& /*nodes*/) {
  const auto isOther = [](const auto& entry) {
    return entry.first.starts_with("gres/") && entry.first != kGpu;
  };
  std::erase_if(job.variant().shape.perTask, isOther);
  std::erase_if(job.variant().shape.perNode, isOther);
}

// To the most that a node has, of those that have the job's unit.
void capToLargestNode(Job& job, const std::vector<Node>& nodes) {
  Shape& shape = job.variant().shape;
  for (Resources* needs : {&shape.perTask, &shape.perNode}) {
    for (auto& [name, amount] : *needs) {
      Amount most = 0;
      for (const Node& node : nodes)
        most = std::max(most, amountOf(node.resources, leadingResourceOf(shape)) > 0
                                  ? amountOf(node.resources, name)
                                  : 0);
      if (name != leadingResourceOf(shape) && most > 0) amount = std::min(amount, most);
    }
  }
}

// For a job that lay unevenly on nodes that differ.
void splitIntoUnits(Job& job, const std::vector<Node>& /*nodes*/) {
  Shape& shape = job.variant().shape;
  Resources totals = totalOf(job);
  const Count nodes = shape.tasks == amountOf(totals, leadingResourceOf(shape)) && shape.maxTasksPerNode == 0
                          ? shape.minNodes
                          : shape.tasks;
  const Count units = std::max<Amount>(amountOf(totals, leadingResourceOf(shape)), 1);
  for (auto& entry : totals) entry.second /= units;
  std::erase_if(totals, [](const auto& entry) { return entry.second == 0; });
  shape = {.tasks = units, .perTask = totals, .minNodes = std::min(nodes, units), .maxNodes = nodes};
}

// So that only the units bind.
void capToEachUnitsShare(Job& job, const std::vector<Node>& nodes) {
  splitIntoUnits(job, nodes);
  Shape& shape = job.variant().shape;
  for (const Node& node : nodes) {
    const Amount units = amountOf(node.resources, leadingResourceOf(shape));
    for (auto& [name, amount] : shape.perTask) {
      if (units > 0 && node.resources.contains(name))
        amount = std::min(amount, amountOf(node.resources, name) / units);
    }
  }
}

void dropNodeCount(Job& job, const std::vector<Node>& nodes) {
  splitIntoUnits(job, nodes);
  job.variant().shape.minNodes = job.variant().shape.maxNodes = 0;
}

constexpr std::array kEasings{dropConstraint, capToLargestNode,    dropOtherDevices,
                              splitIntoUnits, capToEachUnitsShare, dropNodeCount};

std::vector<Node> inService(std::vector<Node> nodes) {
  for (Node& node : nodes) node.state = NodeState::Up;
  return nodes;
}

class Fitter {
 public:
  Fitter(const Trace& trace, const State& state)
      : planner_(withOpenQueues({}, {kQueue}, trace), {}, State{.nodes = inService(state.nodes)}),
        state_(state) {}

  bool fit(TraceJob& recorded) {
    Job job{.id = 1, .variants = {variantIn(kQueue)}, .constraint = recorded.constraint};
    job.variant().shape = recorded.shape;
    job.variant().allowedNodes = nodesOfPartition(recorded, state_);
    const auto [entry, isNew] = known_.try_emplace(keyOf(job).bytes());
    if (isNew && !canRun(job)) entry->second = eased(job);
    if (entry->second)
      std::tie(recorded.shape, recorded.constraint) =
          std::tie(entry->second->variant().shape, entry->second->constraint);
    return entry->second != nullptr;
  }

 private:
  static constexpr const char* kQueue = "any";

  static core::Key keyOf(const Job& job) {
    const Shape& shape = job.variant().shape;
    core::Key key;
    key << job.constraint << job.variant().allowedNodes.get() << shape.tasks << shape.minNodes
        << shape.perTask.size();
    for (const auto& [name, amount] : shape.perTask) key << name << amount;
    for (const auto& [name, amount] : shape.perNode) key << name << amount;
    return key;
  }

  bool canRun(const Job& job) {
    planner_.put(job);
    return !planner_.explain(job.id).permanent;
  }

  // By one easing if that is enough, and otherwise by all up to one. Null if nothing helps.
  std::unique_ptr<Job> eased(const Job& job) {
    for (const bool together : {false, true}) {
      Job trial = job;
      for (const auto ease : kEasings) {
        if (!together) trial = job;
        ease(trial, planner_.nodes());
        if (canRun(trial)) return std::make_unique<Job>(trial);
      }
    }
    return nullptr;
  }

  Planner planner_;
  const State& state_;
  std::unordered_map<std::string, std::unique_ptr<Job>> known_;
};

}  // namespace

std::vector<std::string> fitToNodes(Trace& trace, const State& state) {
  // A description of the nodes may leave out their memory and the types of their devices.
  Resources described;
  for (const Node& node : state.nodes) described.insert(node.resources.begin(), node.resources.end());
  const auto isUntracked = [&](const auto& entry) {
    return (entry.first == kMemory || entry.first.find(':') != std::string::npos) &&
           !described.contains(entry.first);
  };
  for (TraceJob& job : trace.jobs) {
    std::erase_if(job.shape.perTask, isUntracked);
    std::erase_if(job.shape.perNode, isUntracked);
  }
  Fitter fitter(trace, state);
  std::vector<std::string> changed;
  for (TraceJob& job : trace.jobs) {
    if (fitter.fit(job)) changed.push_back(job.id);
  }
  return changed;
}

}  // namespace cohort
