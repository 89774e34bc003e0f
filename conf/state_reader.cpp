#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "base/numbers.hpp"
#include "base/text.hpp"
#include "conf/state_fields.hpp"
#include "conf/state_file.hpp"
#include "job/options.hpp"

namespace cohort {
namespace {

constexpr std::size_t kMostStateBytes = std::size_t{1} << 30;
constexpr double kLargestAverage = 1e30;
constexpr std::size_t kMostAccountDepth = 100;

constexpr auto kIsRunning = std::to_array<Word<bool>>({{"pending", false}, {"running", true}});

template <typename Number>
void read(const Value& value, Number& number, Bounds bounds) {
  number = static_cast<Number>(value.integer(bounds.least, bounds.most));
}

void read(const Value& value, bool& flag) { flag = value.boolean(); }

void read(const Value& value, std::string& text) { text = value.text(); }

void read(const Value& value, std::vector<std::string>& texts) {
  for (const Value& item : value.list()) texts.push_back(item.text());
}

void read(const Value& value, std::map<std::string, std::string>& texts) {
  for (const Value& field : value.map()) texts[field.key] = field.text();
}

void read(const Value& value, Resources& resources) {
  for (const Value& field : value.map()) resources[field.key] = field.integer(0, kMostAmount);
}

void read(const Value& value, History::Averages& averages) {
  for (const Value& field : value.map()) {
    const double number = parseNumber<double>(field.text()).value_or(-1);
    if (!(number >= 0 && number <= kLargestAverage)) {
      field.fail(fmt::format("{} must be a number from 0 to {}, but is {}", quoted(field.key),
                             kLargestAverage, quoted(field.scalar)));
    }
    averages[field.key] = number;
  }
}

auto readerOf(Fields& fields) {
  return [&fields](std::string_view name, auto& field, const auto& /*other*/, auto... bounds) {
    if (const Value* given = fields.find(name)) read(*given, field, bounds...);
  };
}

const Value& needMap(const Value& value, std::string_view what) {
  if (value.kind != Value::Kind::Map) value.fail(fmt::format("{} must be a JSON object", what));
  return value;
}

std::shared_ptr<const NodeSet> intersection(const std::shared_ptr<const NodeSet>& allowed,
                                            const std::shared_ptr<const NodeSet>& partition) {
  if (!allowed) return partition;
  NodeSet both = *allowed;
  for (std::size_t node = 0; node < both.size(); ++node) both[node] = both[node] && (*partition)[node];
  return both == *allowed ? allowed : std::make_shared<const NodeSet>(std::move(both));
}

std::map<std::string, std::string> readAccountParents(const Value& value) {
  std::map<std::string, std::string> parents;
  for (const Value& field : value.map()) {
    if (field.kind != Value::Kind::Null && !field.text().empty()) parents[field.key] = field.scalar;
  }
  for (const Value& field : value.map()) {
    std::size_t depth = 0;
    for (auto up = parents.find(field.key); up != parents.end(); up = parents.find(up->second)) {
      if (up->second == field.key)
        field.fail(fmt::format("the account {} is its own ancestor", quoted(field.key)));
      if (++depth > kMostAccountDepth) {
        field.fail(fmt::format("the ancestors of the account {} form a loop, or are more than {}",
                               quoted(field.key), kMostAccountDepth));
      }
    }
  }
  return parents;
}

class StateReader {
 public:
  LoadedState parse(const InputFile& file) {
    // Jobs refer to nodes, so if they come first they have to wait for a second pass.
    bool jobsCameFirst = false;
    const Value root = parseJson(file, [&](std::string_view list, const Value& item) {
      if (list == "nodes") addNode(item);
      if (list != "jobs") return;
      jobsCameFirst = jobsCameFirst || loaded_.state.nodes.empty();
      if (!jobsCameFirst) addJob(item);
    });
    readTop(root);
    if (jobsCameFirst) {
      parseJson(file, [&](std::string_view list, const Value& item) {
        if (list == "jobs") addJob(item);
      });
    }
    keepToPartitions();
    loaded_.warnings = warnings_.lines();
    return std::move(loaded_);
  }

 private:
  void readTop(const Value& root) {
    Fields fields(needMap(root, "the state"));
    fields.need("nodes").list();
    fields.orEmpty("jobs").list();
    for (const char* name : {"nodes", "jobs"}) {
      if (std::ranges::count(root.children, name, &Value::key) > 1)
        root.fail(quoted(name) + " appears twice");
    }
    if (const Value* now = fields.find("now")) loaded_.state.now = now->integer(0, kLatestTime);
    if (const Value* skip = fields.find("skipImpossibleJobs"))
      loaded_.state.skipImpossibleJobs = skip->boolean();
    read(fields.orEmpty("partitionQos"), loaded_.qosOfPartition);
    loaded_.state.accountParents = readAccountParents(fields.orEmpty("accountParents"));
    loaded_.state.history = readHistory(fields.orEmpty("history"), warnings_);
    for (const Value& value : fields.orEmpty("partitions").map()) {
      Fields partition(value);
      if (const Value* nodes = partition.find("nodes"))
        loaded_.state.partitionNodes[value.key] = readNodeSet(*nodes);
      partition.finish(warnings_);
    }
    fields.finish(warnings_);
  }

  void keepToPartitions() {
    std::map<std::pair<const NodeSet*, const NodeSet*>, std::shared_ptr<const NodeSet>> intersections;
    for (Job& job : loaded_.state.jobs) {
      for (Variant& variant : job.variants) {
        const auto partition = loaded_.state.partitionNodes.find(variant.partition);
        if (job.running || partition == loaded_.state.partitionNodes.end()) continue;
        std::shared_ptr<const NodeSet>& both =
            intersections[{variant.allowedNodes.get(), partition->second.get()}];
        if (!both) both = intersection(variant.allowedNodes, partition->second);
        variant.allowedNodes = both;
      }
    }
  }

  void addNode(const Value& value) {
    Fields fields(needMap(value, "a node"));
    Node& node = loaded_.state.nodes.emplace_back();
    node.name = fields.need("name").text();
    if (node.name.empty()) value.fail("a node's name must not be empty");
    if (!nodeIds_.try_emplace(node.name, nodeIds_.size()).second) {
      value.fail(fmt::format("the node {} appears twice", quoted(node.name)));
    }
    read(fields.orEmpty("features"), node.features);
    read(fields.need("resources"), node.resources);
    fields.choose("state", kNodeStates, node.state);
    if (const Value* weight = fields.find("weight")) node.weight = weight->integer(0, UINT32_MAX);
    if (const Value* threads = fields.find("cpusPerCore")) node.cpusPerCore = threads->integer(1, UINT16_MAX);
    if (const Value* topology = fields.find("topology")) node.topology = topology->text();
    if (const Value* hostname = fields.find("hostname")) node.hostname = hostname->text();
    node.cells = readCells(fields.orEmpty("cells"));
    fields.finish(warnings_);
  }

  std::vector<Cell> readCells(const Value& list) {
    std::vector<Cell> cells;
    for (const Value& value : list.list()) {
      Fields fields(value);
      Cell& cell = cells.emplace_back();
      if (const Value* socket = fields.find("socket")) read(*socket, cell.socket, {0, UINT16_MAX});
      if (const Value* cpus = fields.find("cpus")) read(*cpus, cell.cpus, {0, kMostTasks});
      if (const Value* gpus = fields.find("gpus")) read(*gpus, cell.gpus, {0, kMostTasks});
      fields.finish(warnings_);
    }
    return cells;
  }

  void addJob(const Value& value) {
    Fields fields(needMap(value, "a job"));
    Job& job = loaded_.state.jobs.emplace_back();
    job.id = fields.need("id").integer(0, INT64_MAX);
    if (!jobIds_.insert(job.id).second) value.fail(fmt::format("job {} appears twice", job.id));
    if (const Value* label = fields.find("label")) loaded_.labels[job.id] = label->text();

    job.running = fields.need("state").oneOf(kIsRunning);
    visitJobFields(job, job, readerOf(fields));
    job.variant() = readVariant(fields);
    for (const Value& partition : fields.orEmpty("otherPartitions").list()) {
      job.variants.push_back(movedTo(partition.text(), job.variant()));
    }
    for (const Value& other : fields.orEmpty("otherVariants").list()) {
      Fields variant(other);
      job.variants.push_back(readVariant(variant));
      variant.finish(warnings_);
    }
    if (const Value* required = fields.find("requiredNodes")) job.requiredNodes = readNodeIds(*required);
    job.holdings = readHoldings(fields);
    if (!job.running && !job.holdings.empty())
      value.fail(fmt::format("job {} is pending, but has nodes", job.id));
    fields.finish(warnings_);
  }

  Variant readVariant(Fields& fields) {
    Variant variant = variantIn(fields.need("partition").text());
    visitVariantFields(variant, variant, readerOf(fields));
    if (const Value* topology = fields.find("topology")) variant.topology = readTopology(*topology);
    if (const Value* allowed = fields.find("allowedNodes")) variant.allowedNodes = readNodeSet(*allowed);
    return variant;
  }

  TopologyRequest readTopology(const Value& value) {
    Fields fields(value);
    TopologyRequest request;
    fields.choose("mode", kModes, request.mode);
    const Value* level = request.mode == Mode::Unconstrained ? fields.find("level") : &fields.need("level");
    if (level != nullptr) request.level = level->text();
    if (const Value* implicit = fields.find("implicit")) read(*implicit, request.implicit);
    const Value* segment = fields.find("segment");
    const std::vector<Value>& layers = fields.orEmpty("segments").list();
    if (segment != nullptr && !layers.empty()) segment->fail("give either 'segment' or 'segments'");
    if (layers.size() > kMostSegmentLayers)
      layers.back().fail(fmt::format("'segments' has more than {} layers", kMostSegmentLayers));
    if (segment != nullptr) addSegment(*segment, request);
    for (const Value& layer : layers) addSegment(layer, request);
    fields.finish(warnings_);
    return request;
  }

  void addSegment(const Value& value, TopologyRequest& request) {
    Fields fields(value);
    const Count size = fields.need("size").integer(1, kMostTasks);
    const Value* level = fields.find("level");
    addSegmentLayer(request, size, level != nullptr ? level->text() : "");
    fields.finish(warnings_);
  }

  std::vector<Holding> readHoldings(Fields& job) {
    std::map<NodeId, Holding> byNode;
    for (const Value& node : job.orEmpty("nodes").map()) {
      const NodeId id = idOf(node.key, node);
      if (!byNode.try_emplace(id, Holding{id, node.integer(0, kMostTasks)}).second) {
        node.fail(fmt::format("the node {} appears twice", quoted(node.key)));
      }
    }
    const auto holdingOn = [&](const Value& node) -> Holding& {
      const auto found = byNode.find(idOf(node.key, node));
      if (found == byNode.end()) node.fail(fmt::format("{} is not among the job's nodes", quoted(node.key)));
      return found->second;
    };
    for (const Value& node : job.orEmpty("held").map()) read(node, holdingOn(node).resources);
    for (const Value& node : job.orEmpty("sharedGpus").map()) {
      for (const Value& gpu : node.list())
        read(gpu, holdingOn(node).sharedGpus.emplace_back(), {0, UINT16_MAX});
    }
    for (const Value& node : job.orEmpty("heldCells").map()) {
      Holding& holding = holdingOn(node);
      holding.cells = readCells(node);
      if (holding.cells.size() != loaded_.state.nodes[holding.node].cells.size()) {
        node.fail(fmt::format("'heldCells' must have an entry for each cell of {}", quoted(node.key)));
      }
    }
    std::vector<Holding> holdings;
    holdings.reserve(byNode.size());
    for (auto& entry : byNode) holdings.push_back(std::move(entry.second));
    return holdings;
  }

  // Jobs with the same list share one set, as they do in a live cluster.
  std::shared_ptr<const NodeSet> readNodeSet(const Value& value) {
    std::shared_ptr<NodeSet>& set =
        nodeSets_[value.kind == Value::Kind::Scalar ? value.scalar : value.yaml()];
    if (!set) {
      set = std::make_shared<NodeSet>(nodeIds_.size());
      for (const NodeId node : readNodeIds(value)) (*set)[node] = true;
    }
    return set;
  }

  std::vector<NodeId> readNodeIds(const Value& value) const {
    std::vector<NodeId> ids;
    for (const std::string& name : value.hosts()) ids.push_back(idOf(name, value));
    std::ranges::sort(ids);
    ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
    return ids;
  }

  NodeId idOf(const std::string& name, const Value& at) const {
    const auto found = nodeIds_.find(name);
    if (found == nodeIds_.end()) at.fail(fmt::format("there is no node named {}", quoted(name)));
    return found->second;
  }

  LoadedState loaded_;
  Warnings warnings_;
  std::unordered_map<std::string, NodeId> nodeIds_;
  std::unordered_set<JobId> jobIds_;
  std::unordered_map<std::string, std::shared_ptr<NodeSet>> nodeSets_;
};

}  // namespace

History readHistory(const Value& value, Warnings& warnings) {
  Fields fields(value);
  History history;
  if (const Value* time = fields.find("sampleTime")) read(*time, history.sampleTime, kTimeBounds);
  read(fields.orEmpty("queues"), history.queues);
  read(fields.orEmpty("cohorts"), history.cohorts);
  for (const Value& queue : fields.orEmpty("users").map()) {
    for (const Value& user : queue.map()) read(user, history.users[queue.key][user.key]);
  }
  fields.finish(warnings);
  return history;
}

LoadedState parseState(const InputFile& file) { return StateReader().parse(file); }

LoadedState readState(const std::filesystem::path& path) {
  return parseState(readInput(path, kMostStateBytes));
}

}  // namespace cohort
