// Where a request has no exact shape, the estimate errs low: the plugin checks what Slurm really allocates,
// whereas too high an estimate would keep a job waiting that fits.
#include "job/request.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <optional>

#include "base/fields.hpp"

namespace cohort {
namespace {

// "4" or "2K". A type may begin with a digit too, as "1g.5gb" does.
std::optional<Amount> parseCount(std::string_view text) {
  Amount count = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), count);
  if (error != std::errc() || count < 0 || text.end() - end > 1) return std::nullopt;
  if (end == text.end()) return std::min(count, kMostAmount);
  const std::size_t power = std::string_view("kmgtp").find(static_cast<char>(std::tolower(*end & 0x7f)));
  if (power == std::string_view::npos) return std::nullopt;
  return times(count, Amount{1024} << (10 * power));
}

void add(Resources& to, const Resources& resources, Count repeats = 1) {
  for (const auto& [name, amount] : resources) {
    if (amount > 0 && repeats > 0) to[name] = std::min(to[name] + times(amount, repeats), kMostAmount);
  }
}

Count ceilDivide(Count a, Count b) { return (a + b - 1) / b; }

// A request, with its texts parsed and its defaults filled in.
class Shaper {
 public:
  explicit Shaper(const Request& request)
      : request_(request),
        perJob_(parseGres(request.tresPerJob)),
        perNode_(parseGres(request.tresPerNode)),
        perTask_(parseGres(request.tresPerTask)),
        cpusPerTask_(std::max<Amount>(request.cpusPerTask, 1)),
        tasks_(request.overcommit && perTask_.empty() ? 0 : request.tasks),
        nodes_(std::max<Count>(request.minNodes, 1)) {
    add(perNode_, parseGres(request.tresPerSocket), std::max<Count>(request.socketsPerNode, 1));
    if (request.tasksPerNode > 0) nodes_ = std::max(nodes_, ceilDivide(request.tasks, request.tasksPerNode));
    if (const Amount each = amountOf(perNode_, kGpu); each > 0) {
      nodes_ = std::max(nodes_, amountOf(perJob_, kGpu) / each);
    }
    if (request.tasksPerGpu > 0) tieTasksToGpus();
    if (!perTask_.empty() && tasks_ == 0 && request.tasksPerNode == 0) deriveTasksFromGpus();
    // Slurm notes the total of a GRES that was asked for in another way, too.
    std::erase_if(perJob_, [&](const auto& gres) {
      return perNode_.contains(gres.first) || perTask_.contains(gres.first);
    });
  }

  Shape shape() const {
    Shape shape = comesInNodes() ? inNodes() : perJob_.empty() || sharesEvenly() ? inTasks() : inDevices();
    shape.exclusive = request_.exclusive;
    shape.allMemory = request_.allMemory;
    return shape;
  }

 private:
  void tieTasksToGpus() {
    const Amount gpus = std::max(amountOf(perJob_, kGpu), times(amountOf(perNode_, kGpu), nodes_));
    if (gpus == 0) perJob_[std::string(kGpu)] = ceilDivide(std::max<Count>(tasks_, 1), request_.tasksPerGpu);
    tasks_ = std::max(tasks_, times(gpus, request_.tasksPerGpu));
  }

  void deriveTasksFromGpus() {
    if (const Amount each = amountOf(perTask_, kGpu); each > 0) tasks_ = amountOf(perJob_, kGpu) / each;
  }

  // Whether every node gets the same.
  bool comesInNodes() const {
    if (request_.inNodeUnits || request_.maxNodes == 1) return true;
    if (!perJob_.empty()) return tasks_ == 1;
    return tasks_ <= nodes_ || tasks_ == times(nodes_, request_.tasksPerNode);
  }

  bool sharesEvenly() const {
    return tasks_ > 0 &&
           std::ranges::all_of(perJob_, [&](const auto& gres) { return gres.second % tasks_ == 0; });
  }

  // The GRES together with the CPUs and memory that go with them and with so many CPUs for tasks.
  Resources completed(Resources gres, Amount cpus) const {
    const Amount gpus = amountOf(gres, kGpu);
    cpus = std::max(cpus, times(gpus, request_.cpusPerGpu));
    const Amount memory =
        request_.memoryPerGpu > 0 ? times(gpus, request_.memoryPerGpu) : times(cpus, request_.memoryPerCpu);
    add(gres, {{std::string(kCpu), times(cpus, request_.cpusPerThread)}, {std::string(kMemory), memory}});
    return gres;
  }

  Resources withNodeMemory(Resources resources) const {
    if (request_.memoryPerGpu == 0) add(resources, {{std::string(kMemory), request_.memoryPerNode}});
    return resources;
  }

  Shape inNodes() const {
    const Count tasksEach =
        tasks_ > 0 ? ceilDivide(tasks_, nodes_) : std::max<Count>(request_.tasksPerNode, 1);
    Resources gres = perNode_;
    add(gres, perTask_, tasksEach);
    for (const auto& [name, amount] : perJob_) gres[name] = ceilDivide(amount, nodes_);
    const Amount cpus = times(request_.overcommit ? 1 : tasksEach, cpusPerTask_);

    Shape shape;
    shape.tasks = nodes_;
    shape.perTask = withNodeMemory(completed(gres, std::max(cpus, request_.minCpusPerNode)));
    if (tasks_ == 0 && perJob_.empty() && request_.maxNodes > nodes_) shape.maxTasks = request_.maxNodes;
    // A lone task needs no bound, and without one the room of a node tells how full it is.
    if (nodes_ > 1 || shape.maxTasks > 0) shape.maxTasksPerNode = 1;
    return shape;
  }

  Shape inTasks() const {
    Resources gres = perTask_;
    for (const auto& [name, amount] : perJob_) gres[name] = amount / tasks_;
    // CPUs that come with a node's GPUs serve its tasks too.
    const bool gpusBringCpus = request_.cpusPerGpu > 0 && perNode_.contains(kGpu) && !gres.contains(kGpu);

    Shape shape = spread(tasks_);
    shape.perTask = completed(gres, cpusPerTask_);
    shape.perNode = withNodeMemory(completed(perNode_, 0));
    shape.maxTasksPerNode = request_.tasksPerNode;
    if (gpusBringCpus) {
      for (const std::string_view name : {kCpu, kMemory}) reduceByTasks(shape, name);
    }
    return shape;
  }

  void reduceByTasks(Shape& shape, std::string_view name) const {
    const auto found = shape.perNode.find(name);
    if (found == shape.perNode.end() || (name == kMemory && request_.memoryPerCpu == 0)) return;
    found->second -= times(amountOf(shape.perTask, name), tasks_ - nodes_ + 1);
    if (found->second <= 0) shape.perNode.erase(found);
  }

  // --gpus=12 is twelve tasks of one GPU.
  Shape inDevices() const {
    const Count devices = std::ranges::max_element(perJob_, {}, &Resources::value_type::second)->second;
    Resources gres;
    for (const auto& [name, amount] : perJob_) add(gres, {{name, amount / devices}});
    const Amount cpusEach = request_.tasksPerNode > 0 ? 0 : times(tasks_, cpusPerTask_) / devices;

    Shape shape = spread(devices);
    shape.perTask = completed(gres, cpusEach);
    const Amount cpusPerNode = times(std::max<Count>(request_.tasksPerNode, 1), cpusPerTask_);
    shape.perNode = withNodeMemory(completed(
        perNode_, shape.perTask.contains(kCpu) ? 0 : std::max(cpusPerNode, request_.minCpusPerNode)));
    // Every node needs a task.
    if (tasks_ > 0 && tasks_ < (shape.maxNodes > 0 ? shape.maxNodes : devices)) shape.maxNodes = tasks_;
    return shape;
  }

  Shape spread(Count tasks) const {
    Shape shape;
    shape.tasks = tasks;
    shape.minNodes = nodes_ > 1 ? nodes_ : 0;
    shape.maxNodes = request_.maxNodes < tasks ? request_.maxNodes : 0;
    return shape;
  }

  const Request& request_;
  Resources perJob_;
  Resources perNode_;
  Resources perTask_;
  Amount cpusPerTask_;
  Count tasks_;  // 0 if it follows from the nodes.
  Count nodes_;  // At least.
};

}  // namespace

Shape shapeOf(const Request& request) { return Shaper(request).shape(); }

Resources parseGres(std::string_view tres) {
  Resources gres;
  while (!tres.empty()) {
    std::string_view entry = takeField(tres, ",");
    if (entry.starts_with("gres:") || entry.starts_with("gres/")) takeField(entry, ":/");
    const std::string name(takeField(entry, ":="));
    // Recent releases note CPUs and licences among a task's TRES.
    if (name.empty() || name == kCpu || name == "mem" || name.find('/') != std::string::npos) continue;
    const std::string type(parseCount(entry) ? "" : takeField(entry, ":="));
    const Amount count = parseCount(entry).value_or(1);
    add(gres, {{"gres/" + name, count}});
    if (!type.empty()) add(gres, {{"gres/" + name + ":" + type, count}});
  }
  return gres;
}

}  // namespace cohort
