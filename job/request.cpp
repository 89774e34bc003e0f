// Where a request has no exact shape, the estimate errs low: the plugin checks what Slurm really allocates,
// whereas too high an estimate would keep a job waiting that fits.
#include "job/request.hpp"

#include <algorithm>
#include <charconv>

namespace cohort {
namespace {

constexpr Count kUnbounded = kMostAmount;

void add(Resources& to, const Resources& resources, Count repeats = 1) {
  for (const auto& [name, amount] : resources) {
    if (amount > 0 && repeats > 0) to[name] = std::min(to[name] + times(amount, repeats), kMostAmount);
  }
}

Count ceilDivide(Count a, Count b) { return (a + b - 1) / b; }
Count boundOf(Count most) { return most > 0 ? most : kUnbounded; }

const Hardware kUnknownHardware;

// How many idle nodes of this kind hold the shape.
Count nodesNeeded(const Shape& shape, const Resources& node) {
  Count each = boundOf(shape.maxTasksPerNode);
  for (const auto& [name, amount] : shape.perNode) {
    if (amount > amountOf(node, name)) return kUnbounded;
  }
  for (const auto& [name, amount] : shape.perTask) {
    each = std::min(each, (amountOf(node, name) - amountOf(shape.perNode, name)) / amount);
  }
  return each > 0 ? std::max(shape.minNodes, ceilDivide(shape.tasks, each)) : kUnbounded;
}

// A request, with what follows from its options filled in.
class Shaper {
 public:
  explicit Shaper(const Request& request)
      : request_(request),
        hardware_(request.hardware ? *request.hardware : kUnknownHardware),
        perJob_(request.gresPerJob),
        perNode_(request.gresPerNode),
        perTask_(request.gresPerTask),
        cpusPerTask_(
            std::max<Amount>({request.cpusPerTask, times(amountOf(perTask_, kGpu), request.cpusPerGpu), 1})),
        tasks_(request.overcommit && perTask_.empty() ? 0 : request.tasks) {
    for (const auto& [name, amount] : request.gresPerSocket) {
      perNode_.try_emplace(name, times(amount, std::max<Count>(request.socketsPerNode, 1)));
    }
    if (!perTask_.empty() && tasks_ == 0 && request.tasksPerNode == 0) deriveTasksFromGpus();
    countNodes();
    if (request.tasksPerGpu > 0) tieTasksToGpus();
    // Slurm takes as many nodes of a range as it can, unless it has a total of some GRES or of some features'
    // nodes to collect.
    const bool collects = !perJob_.empty() || !perTask_.empty() || request.countedNodes > 0;
    if (request.maxNodes > 0 && !request.usesFewestNodes && !collects) {
      wantedNodes_ = std::min(mostNodes_, boundOf(request.tasks));
    }
    std::erase_if(perJob_, [&](const auto& gres) {
      return perNode_.contains(gres.first) || perTask_.contains(gres.first);
    });
    std::erase_if(perTask_, [&](const auto& gres) { return perNode_.contains(gres.first); });
  }

  Shape shape() const {
    Shape shape = comesInNodes() ? inNodes() : perJob_.empty() ? inTasks() : withGresOfTheJob();
    shape.exclusive = request_.exclusive;
    shape.allMemory = request_.allMemory;
    return shape;
  }

 private:
  void deriveTasksFromGpus() {
    if (const Amount each = amountOf(perTask_, kGpu); each > 0) tasks_ = amountOf(perJob_, kGpu) / each;
  }

  void countNodes() {
    nodes_ = std::max<Count>({request_.minNodes, request_.countedNodes, 1});
    if (request_.tasksPerNode > 0) {
      nodes_ = std::max(nodes_, ceilDivide(std::max(request_.tasks, tasks_), request_.tasksPerNode));
    }
    if (const Amount each = amountOf(perNode_, kGpu); each > 0) {
      const Amount gpus = std::max(amountOf(perJob_, kGpu), times(amountOf(perTask_, kGpu), tasks_));
      nodes_ = std::max(nodes_, ceilDivide(gpus, each));
    }
    mostNodes_ = std::max(nodes_, std::min(boundOf(request_.maxNodes), boundOf(request_.nodeLimit)));
  }

  void tieTasksToGpus() {
    const Amount gpus = std::max(amountOf(perJob_, kGpu), times(amountOf(perNode_, kGpu), nodes_));
    if (gpus == 0) perJob_[std::string(kGpu)] = ceilDivide(std::max<Count>(tasks_, 1), request_.tasksPerGpu);
    tasks_ = std::max(tasks_, times(gpus, request_.tasksPerGpu));
  }

  // Each node gets these, however few of the tasks.
  Amount leastCpusPerNode() const {
    return std::max(request_.minCpusPerNode, times(amountOf(perNode_, kGpu), request_.cpusPerGpu));
  }

  // Whether every node gets the same.
  bool comesInNodes() const {
    if (request_.inNodeUnits || mostNodes_ == 1) return true;
    if (!perJob_.empty()) return tasks_ == 1;
    if (tasks_ <= nodes_ || tasks_ == times(nodes_, request_.tasksPerNode)) return true;
    return perTask_.empty() && times(tasks_, cpusPerTask_) <= times(nodes_, leastCpusPerNode());
  }

  // A job that leaves some of a core's threads idle still gets the whole core.
  Amount cpusPerThread() const {
    if (request_.oneTaskPerCore && request_.cpusPerGpu > 0) return 1;
    const bool alone = request_.tasksPerCore == 1 || (request_.tasksPerCore == 0 && request_.oneTaskPerCore);
    const Count used = alone && cpusPerTask_ == 1 ? 1 : request_.threadsPerCore;
    return used > 0 ? std::max<Amount>(1, hardware_.coreThreads / used) : 1;
  }

  // The GRES together with the CPUs and memory that go with them and with so many CPUs for tasks.
  Resources completed(Resources gres, Amount cpus) const {
    const Amount gpus = amountOf(gres, kGpu);
    cpus = std::max(cpus, times(gpus, request_.cpusPerGpu));
    const Amount memory =
        request_.memoryPerGpu > 0 ? times(gpus, request_.memoryPerGpu) : times(cpus, request_.memoryPerCpu);
    add(gres, {{std::string(kCpu), times(cpus, cpusPerThread())}, {std::string(kMemory), memory}});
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
    if (wantedNodes_ > nodes_) shape.maxTasks = wantedNodes_;
    // A lone task needs no bound, and without one the room of a node tells how full it is.
    if (nodes_ > 1 || shape.maxTasks > 0) shape.maxTasksPerNode = 1;
    return shape;
  }

  Shape inTasks() const {
    Resources gres = perTask_;
    for (const auto& [name, amount] : perJob_) gres[name] = amount / tasks_;
    Shape shape = tasksBeside(gres, perNode_, nodes_);
    if (wantedNodes_ > nodes_) shape.wantedNodes = wantedNodes_;
    return shape;
  }

  Count mostTasksPerNode() const {
    const Count byCpus = request_.maxCpusPerNode / cpusPerTask_;
    const Count bySockets = times(request_.tasksPerSocket, hardware_.sockets);
    return std::min({boundOf(request_.tasksPerNode), boundOf(byCpus), boundOf(bySockets)});
  }

  Shape tasksBeside(const Resources& gresPerTask, const Resources& gresPerNode, Count nodes) const {
    Shape shape = spread(tasks_, nodes);
    shape.perTask = completed(gresPerTask, cpusPerTask_);
    if (mostTasksPerNode() < tasks_) shape.maxTasksPerNode = mostTasksPerNode();
    // A node's least CPUs serve its tasks too. Only what even the most tasks would leave comes on top.
    const Count mostTasks = std::min(tasks_ - nodes + 1, mostTasksPerNode());
    Resources perNode = completed(gresPerNode, request_.minCpusPerNode);
    for (const std::string_view name : {kCpu, kMemory}) {
      const auto found = perNode.find(name);
      if (found == perNode.end() || (name == kMemory && request_.memoryPerGpu > 0)) continue;
      found->second -= times(amountOf(shape.perTask, name), mostTasks);
      if (found->second <= 0) perNode.erase(found);
    }
    shape.perNode = withNodeMemory(perNode);
    return shape;
  }

  // --gpus=12 is twelve tasks of one GPU, which share out the CPUs of so many real tasks.
  Shape inDevices(Count realTasks) const {
    const Count devices = std::ranges::max_element(perJob_, {}, &Resources::value_type::second)->second;
    Resources gres;
    for (const auto& [name, amount] : perJob_) add(gres, {{name, amount / devices}});
    const Amount cpusEach = request_.tasksPerNode > 0 ? 0 : times(realTasks, cpusPerTask_) / devices;

    Shape shape = spread(devices, nodes_);
    shape.perTask = completed(gres, cpusEach);
    const Amount cpusPerNode = times(std::max<Count>(request_.tasksPerNode, 1), cpusPerTask_);
    shape.perNode = withNodeMemory(completed(
        perNode_, shape.perTask.contains(kCpu) ? 0 : std::max(cpusPerNode, request_.minCpusPerNode)));
    // Every node needs a task.
    if (const Count most = boundOf(request_.tasks); most < std::min(mostNodes_, devices)) {
      shape.maxNodes = std::max(most, nodes_);
    }
    return shape;
  }

  // Tasks that lie wherever there are CPUs, and an equal part of the job's GRES on each of so many nodes.
  Shape apartFromGres(Count nodes) const {
    Resources gres = perNode_;
    Count most = mostNodes_;
    for (const auto& [name, amount] : perJob_) {
      gres[name] = std::max<Amount>(1, amount / nodes);
      most = std::min(most, std::max(nodes, amount / gres[name]));
    }
    Shape shape = tasksBeside(perTask_, gres, nodes);
    shape.maxNodes = most;
    return shape;
  }

  // cons_tres collects the tasks' CPUs and the job's GRES independently, which no shape can say. This takes
  // the closest one that needs just as many nodes.
  Shape withGresOfTheJob() const {
    if (tasks_ == 0) return inDevices(0);
    const auto isShared = [&](const auto& gres) { return gres.second % tasks_ == 0; };
    std::vector<Shape> tied{inDevices(tasks_)};
    if (std::ranges::all_of(perJob_, isShared)) tied.insert(tied.begin(), inTasks());

    const Shape gresAlone = inDevices(0);
    const Shape tasksAlone = tasksBeside(perTask_, perNode_, nodes_);
    const auto needed = [&](const Resources& node) {
      return std::max(nodesNeeded(gresAlone, node), nodesNeeded(tasksAlone, node));
    };
    const auto best = std::ranges::min_element(hardware_.kinds, {}, needed);
    if (best == hardware_.kinds.end() || needed(*best) > std::min(tasks_, mostNodes_)) return tied.front();
    const auto close =
        std::ranges::find(tied, needed(*best), [&](const Shape& shape) { return nodesNeeded(shape, *best); });
    return close != tied.end() ? *close : apartFromGres(needed(*best));
  }

  Shape spread(Count tasks, Count nodes) const {
    Shape shape;
    shape.tasks = tasks;
    shape.minNodes = nodes > 1 ? nodes : 0;
    shape.maxNodes = mostNodes_ < tasks ? mostNodes_ : 0;
    return shape;
  }

  const Request& request_;
  const Hardware& hardware_;
  Resources perJob_;
  Resources perNode_;
  Resources perTask_;
  Amount cpusPerTask_;
  Count tasks_;      // 0 if it follows from the nodes.
  Count nodes_ = 1;  // At least.
  Count mostNodes_ = kUnbounded;
  Count wantedNodes_ = 0;
};

}  // namespace

void Hardware::add(const Resources& node, Count nodeSockets, Count nodeThreads) {
  coreThreads = std::min(boundOf(coreThreads), nodeThreads);
  sockets = std::max(sockets, nodeSockets);
  kinds.insert(node);
}

Shape shapeOf(const Request& request) { return Shaper(request).shape(); }

bool dependsOnHardware(const Request& request) {
  return !request.gresPerJob.empty() || request.oneTaskPerCore ||
         request.tasksPerGpu + request.tasksPerSocket + request.tasksPerCore + request.threadsPerCore > 0;
}

Count nodesCountedIn(std::string_view constraint) {
  Count nodes = 0;
  for (std::size_t star = 0; (star = constraint.find('*', star)) != std::string_view::npos;) {
    std::uint16_t count = 0;
    std::from_chars(constraint.begin() + ++star, constraint.end(), count);
    nodes += count;
  }
  return nodes;
}

}  // namespace cohort
