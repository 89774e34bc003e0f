#include "tests/unit/core/scene.hpp"

#include <fmt/format.h>

#include "conf/policy_reader.hpp"

namespace cohort {

void Scene::addRack(int count, const std::string& feature) {
  const std::string manifest = "{nodeLabels: {gpu: " + feature + "}}";
  if (yaml.find(manifest) == std::string::npos) addManifest("ResourceFlavor", feature, manifest);
  if (fabric.switches.empty()) fabric.switches.push_back({"spine"});
  Switch rack{"rack" + std::to_string(fabric.switches.size())};
  for (int i = 0; i < count; ++i) {
    nodes.push_back(
        {"n" + std::to_string(nodes.size()), {feature}, {{"cpu", 32}, {"gres/gpu", 8}, {"memory", 1000}}});
    rack.nodes.push_back(nodes.back().name);
  }
  fabric.switches.front().switches.push_back(rack.name);
  fabric.switches.push_back(rack);
}

void Scene::addManifest(const std::string& kind, const std::string& name, const std::string& spec) {
  yaml += "---\n{apiVersion: kueue.x-k8s.io/v1beta2, kind: " + kind + ", metadata: {name: " + name +
          "}, spec: " + spec + "}\n";
}

void Scene::addQueue(const std::string& name, const std::string& quotas, const std::string& spec) {
  std::string flavors;
  for (std::size_t at = 0; at < quotas.size();) {
    const std::size_t value = quotas.find(": ", at) + 2;
    const bool detailed = quotas[value] == '{';
    const std::size_t end = std::min(quotas.find(detailed ? '}' : ',', value), quotas.size());
    flavors += "{name: " + quotas.substr(at, value - 2 - at) + ", resources: [{name: gres/gpu, " +
               (detailed ? quotas.substr(value + 1, end - value - 1)
                         : "nominalQuota: " + quotas.substr(value, end - value)) +
               "}]}, ";
    at = end + (detailed ? 3 : 2);
  }
  const std::string cohort = spec.find("cohortName") == std::string::npos ? "cohortName: all, " : "";
  addManifest("ClusterQueue", name,
              "{" + cohort + "resourceGroups: [{coveredResources: [gres/gpu], flavors: [" + flavors +
                  "]}], " + spec + "}");
}

void Scene::shareFairly() {
  yaml +=
      "---\n{apiVersion: config.kueue.x-k8s.io/v1beta2, kind: Configuration, fairSharing: "
      "{preemptionStrategies: [LessThanOrEqualToFinalShare, LessThanInitialShare]}}\n";
}

Job& Scene::submit(const std::string& queue, const Wish& wish) {
  const JobId id = untold_.emplace_back(++lastId_);
  Job& job = jobs[id] = {.id = id,
                         .variants = {variantIn(queue)},
                         .user = wish.user,
                         .submitTime = id,
                         .constraint = wish.constraint};
  Variant& variant = job.variant();
  variant.priority = wish.priority;
  variant.timeLimit = wish.limit;
  variant.shape = {wish.tasks, {{"cpu", wish.cpus}, {"gres/gpu", wish.gpus}}};
  if (wish.required != nullptr) variant.topology = {Mode::Required, wish.required};
  return job;
}

Job& Scene::run(const std::string& queue, const std::vector<NodeId>& on, Wish wish) {
  wish.tasks = std::ssize(on);
  Job& job = submit(queue, wish);
  job.running = true;
  job.startTime = now;
  for (const NodeId node : on) job.holdings.push_back({node, 1});
  return job;
}

void Scene::end(JobId job) {
  planner().erase(job);
  jobs.erase(job);
}

void Scene::pass(Time seconds) {
  now += seconds;
  std::vector<JobId> over;
  for (const auto& [id, job] : jobs) {
    if (job.running && job.variant().timeLimit <= now - job.startTime) over.push_back(id);
  }
  for (const JobId id : over) end(id);
}

Policy Scene::policy() const {
  Policy policy = parsePolicy({{"cohort.yaml", yaml}}).policy;
  policy.settings = settings;
  edit(policy);
  return policy;
}

State Scene::state() const {
  State state{now, nodes, {}, skipImpossibleJobs, planner_ ? planner_->history() : history};
  for (const auto& entry : jobs) state.jobs.push_back(entry.second);
  return state;
}

std::string Scene::describe() const {
  std::string text;
  for (const Node& node : nodes)
    text +=
        fmt::format("{}: {}{}\n", node.name, node.features.front(), takesJobs(node.state) ? "" : ", drained");
  for (const auto& [id, job] : jobs) {
    const Variant& variant = job.variant();
    text += fmt::format("{} of {} in {}: {} x ({} gpu, {} cpu) {} {}, priority {}, preempted {}", id,
                        job.user, variant.queue, variant.shape.tasks, amountOf(variant.shape.perTask, kGpu),
                        amountOf(variant.shape.perTask, kCpu), job.constraint,
                        variant.topology.mode == Mode::Required ? variant.topology.level : "",
                        variant.priority, job.preemptions);
    if (variant.timeLimit < kNever) text += fmt::format(", limit {}", variant.timeLimit);
    if (job.running) text += fmt::format(", for {} s on", now - job.startTime);
    for (const Holding& holding : job.holdings) text += fmt::format(" n{}*{}", holding.node, holding.tasks);
    text += "\n";
  }
  return text;
}

void Scene::restart() {
  if (planner_) history = planner_->history();
  planner_.reset();
}

Planner& Scene::planner() {
  if (planner_) {
    for (const JobId id : untold_) planner_->put(jobs.at(id));
  } else {
    planner_ = std::make_unique<Planner>(policy(), fabric, state());
  }
  untold_.clear();
  return *planner_;
}

void Scene::crowd(int jobs) {
  Job job{.running = true};
  for (job.id = -jobs; job.id < 0; ++job.id) planner().put(job);
}

void Scene::carryOut(const Start& start) {
  for (const Victim& victim : start.victims) {
    Job& job = jobs.at(untold_.emplace_back(victim.job));
    job.running = false;
    job.holdings.clear();
    job.flavors.clear();
    ++job.preemptions;
    job.displaced = victim.cause == Cause::SpreadOverDomains;
  }
  Job& job = jobs.at(start.job);
  job.running = true;
  std::swap(job.variant(), job.variants[start.variant]);
  job.startTime = now;
  job.holdings = start.holdings;
  job.flavors = start.flavors;
}

std::string Scene::plan(std::size_t mostStarts) {
  lastPlan = planner().plan(now, mostStarts);
  std::string text;
  for (const Start& start : lastPlan.starts) {
    carryOut(start);
    text += (text.empty() ? "" : "; ") + std::to_string(start.job) + " on";
    for (const Holding& holding : start.holdings) text += " " + nodes[holding.node].name;
    std::map<JobId, bool> victims;
    for (const Victim& victim : start.victims) victims[victim.job] = victim.awaited;
    if (!victims.empty()) text += " without";
    for (const auto& [job, awaited] : victims) text += (awaited ? " ~" : " ") + std::to_string(job);
  }
  return text;
}

int Scene::settle() {
  constexpr int kMostRounds = 100;
  int preemptions = 0;
  for (int round = 0; round < kMostRounds; ++round) {
    if (plan().empty()) return preemptions;
    for (const Start& start : lastPlan.starts) preemptions += static_cast<int>(start.victims.size());
  }
  ADD_FAILURE() << "preemption does not come to rest";
  return preemptions;
}

std::string Scene::why(JobId job) {
  const Wait wait = planner().explain(job);
  return std::string(codeOf(wait.reason)) + ": " + wait.message;
}

Amount Scene::gpusOf(const std::string& queue) const {
  Amount gpus = 0;
  for (const auto& [id, job] : jobs) {
    if (job.running && job.variant().partition == queue)
      gpus += job.variant().shape.tasks * amountOf(job.variant().shape.perTask, kGpu);
  }
  return gpus;
}

}  // namespace cohort
