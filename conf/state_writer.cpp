#include <nlohmann/json.hpp>
#include <ostream>

#include "conf/state_fields.hpp"
#include "conf/state_file.hpp"
#include "topology/hostlist.hpp"

namespace cohort {
namespace {

using Json = nlohmann::ordered_json;

std::string textOf(const Json& json) { return json.dump(-1, ' ', false, Json::error_handler_t::replace); }

Json describe(const std::vector<Cell>& cells) {
  Json list = Json::array();
  for (const Cell& cell : cells)
    list.push_back({{"socket", cell.socket}, {"cpus", cell.cpus}, {"gpus", cell.gpus}});
  return list;
}

Json describe(const Node& node) {
  Json json{{"name", node.name}, {"features", node.features}, {"resources", node.resources}};
  if (node.state != NodeState::Up)
    json["state"] = std::ranges::find(kNodeStates, node.state, &Word<NodeState>::value)->name;
  if (node.weight != Node().weight) json["weight"] = node.weight;
  if (node.cpusPerCore != 1) json["cpusPerCore"] = node.cpusPerCore;
  if (!node.topology.empty()) json["topology"] = node.topology;
  if (!node.hostname.empty()) json["hostname"] = node.hostname;
  if (!node.cells.empty()) json["cells"] = describe(node.cells);
  return json;
}

Json describe(const TopologyRequest& request) {
  Json json{{"mode", std::ranges::find(kModes, request.mode, &Word<Mode>::value)->name}};
  if (request.mode != Mode::Unconstrained || !request.level.empty()) json["level"] = request.level;
  if (request.implicit) json["implicit"] = true;
  if (request.segmentSize == 0) return json;
  Json layers = Json::array({Json{{"size", request.segmentSize}, {"level", request.segmentLevel}}});
  for (const InnerSegment& each : request.innerSegments)
    layers.push_back({{"size", each.size}, {"level", each.level}});
  if (layers.size() == 1) {
    json["segment"] = layers.front();
  } else {
    json["segments"] = layers;
  }
  return json;
}

auto writerTo(Json& json) {
  return [&json](std::string_view name, const auto& field, const auto& usual, auto... /*bounds*/) {
    const bool always = name == "priority" || name == "submitTime" || name == "tasks" || name == "perTask";
    if (always || field != usual) json[std::string(name)] = field;
  };
}

std::string hostlistOfSet(const NodeSet& set, const std::vector<Node>& nodes) {
  std::vector<std::string> names;
  for (std::size_t id = 0; id < set.size(); ++id) {
    if (set[id]) names.push_back(nodes[id].name);
  }
  return compressHostlist(names);
}

class JobWriter {
 public:
  JobWriter(const std::vector<Node>& nodes, const std::map<JobId, std::string>& labels)
      : nodes_(nodes), labels_(labels) {}

  Json operator()(const Job& job) {
    Json json{{"id", job.id},
              {"partition", job.variant().partition},
              {"state", job.running ? "running" : "pending"}};
    if (labels_.contains(job.id)) json["label"] = labels_.at(job.id);
    addVariant(job.variant(), json);
    visitJobFields(job, Job{}, writerTo(json));
    for (const Variant& other : std::span(job.variants).subspan(1)) {
      if (other == movedTo(other.partition, job.variant()) && !json.contains("otherVariants")) {
        json["otherPartitions"].push_back(other.partition);
      } else {
        addVariant(other, json["otherVariants"].emplace_back());
      }
    }
    if (!job.requiredNodes.empty()) json["requiredNodes"] = hostlistOf(job.requiredNodes);
    for (const Holding& holding : job.holdings) {
      const std::string& node = nodes_[holding.node].name;
      json["nodes"][node] = holding.tasks;
      if (!holding.resources.empty()) json["held"][node] = holding.resources;
      if (!holding.sharedGpus.empty()) json["sharedGpus"][node] = holding.sharedGpus;
      if (!holding.cells.empty()) json["heldCells"][node] = describe(holding.cells);
    }
    return json;
  }

 private:
  void addVariant(const Variant& variant, Json& json) {
    json["partition"] = variant.partition;
    visitVariantFields(variant, variantIn(variant.partition), writerTo(json));
    if (variant.topology != TopologyRequest{}) json["topology"] = describe(variant.topology);
    if (variant.allowedNodes) json["allowedNodes"] = hostlistOf(*variant.allowedNodes);
  }

  std::string hostlistOf(const std::vector<NodeId>& ids) const {
    std::vector<std::string> names;
    names.reserve(ids.size());
    for (const NodeId id : ids) names.push_back(nodes_[id].name);
    return compressHostlist(names);
  }

  const std::string& hostlistOf(const NodeSet& set) {
    const auto [entry, isNew] = hostlists_.try_emplace(&set);
    if (isNew) entry->second = hostlistOfSet(set, nodes_);
    return entry->second;
  }

  const std::vector<Node>& nodes_;
  const std::map<JobId, std::string>& labels_;
  std::map<const NodeSet*, std::string> hostlists_;
};

template <typename Item, typename Describe>
void writeList(std::ostream& out, std::string_view name, const std::vector<Item>& items,
               Describe describeItem) {
  out << ",\n \"" << name << "\": [";
  for (const Item& item : items)
    out << (&item == items.data() ? "\n  " : ",\n  ") << textOf(describeItem(item));
  out << "]";
}

}  // namespace

std::string historyJson(const History& history) {
  Json json{{"queues", history.queues}, {"cohorts", history.cohorts}, {"users", history.users}};
  if (history.sampleTime != 0) json["sampleTime"] = history.sampleTime;
  return textOf(json);
}

std::string stateLineOf(const Node& node) { return textOf(describe(node)); }

std::string stateLineOf(const Job& job, const std::vector<Node>& nodes) {
  const std::map<JobId, std::string> labels;
  return textOf(JobWriter(nodes, labels)(job));
}

void writeState(std::ostream& out, const State& state,
                const std::map<std::string, std::string>& qosOfPartition,
                const std::map<JobId, std::string>& labels) {
  out << "{\"now\": " << state.now;
  if (state.skipImpossibleJobs) out << ",\n \"skipImpossibleJobs\": true";
  if (!qosOfPartition.empty()) out << ",\n \"partitionQos\": " << textOf(qosOfPartition);
  if (!state.accountParents.empty()) out << ",\n \"accountParents\": " << textOf(state.accountParents);
  Json partitions;
  for (const auto& [name, nodes] : state.partitionNodes)
    partitions[name]["nodes"] = hostlistOfSet(*nodes, state.nodes);
  if (!partitions.empty()) out << ",\n \"partitions\": " << textOf(partitions);
  if (state.history != History{}) out << ",\n \"history\": " << historyJson(state.history);
  writeList(out, "nodes", state.nodes, [](const Node& node) { return describe(node); });
  writeList(out, "jobs", state.jobs, JobWriter(state.nodes, labels));
  out << "}\n";
}

}  // namespace cohort
