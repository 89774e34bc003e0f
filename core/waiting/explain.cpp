#include "core/waiting/explain.hpp"

#include <array>

#include "base/text.hpp"
#include "core/attempt.hpp"

namespace cohort::core {
namespace {

using std::to_string;

std::string counted(Count count, const std::string& noun) {
  return to_string(count) + " " + noun + (count == 1 ? "" : "s");
}

// Higher is closer to starting.
template <typename Verdict>
std::pair<bool, int> hope(const Verdict& verdict) {
  constexpr std::array kByHope{Reason::NoQueue, Reason::Flavor, Reason::Stopped,
                               Reason::Order,   Reason::Quota,  Reason::Topology,
                               Reason::Room,    Reason::Held,   Reason::Ready};
  return {!verdict.permanent, static_cast<int>(std::ranges::find(kByHope, verdict.reason) - kByHope.begin())};
}

// Among shortages of quota, the smallest part of what is needed.
bool isLessHopeful(const Obstacle& a, const Obstacle& b) {
  if (hope(a) != hope(b)) return hope(a) < hope(b);
  return static_cast<double>(a.available) * static_cast<double>(b.needed) <
         static_cast<double>(b.available) * static_cast<double>(a.needed);
}

Wait never(Reason reason, const std::string& cause) { return {reason, "can never run: " + cause, true}; }

class Explainer {
 public:
  Explainer(Cluster& cluster, Holds& holds, const Workload& workload, Time now)
      : cluster_(cluster),
        workload_(workload),
        now_(now),
        attempt_(attempt(cluster, holds, workload, now, Depth::WithoutVictims)) {}

  Wait run() {
    if (attempt_.admission) return {Reason::Ready, "nothing in the policy holds it back"};
    if (!workload_.kind->flaw.empty()) return never(workload_.kind->flawReason, workload_.kind->flaw);
    if (const auto resource = findUncovered(cluster_, workload_)) {
      return never(Reason::Quota,
                   workload_.queue->policy->name + " has no quota of " + resourceName(*resource));
    }
    std::optional<Wait> best;
    for (const Alternative& alternative : workload_.kind->alternatives) {
      if (alternative.merelyPreferred) continue;
      Wait wait =
          explainAlternative(FlavorOptions(cluster_, workload_, alternative, attempt_.floors), alternative);
      if (!best || hope(wait) > hope(*best)) best = std::move(wait);
    }
    const bool lacksNodes = best->permanent && best->reason != Reason::Quota;
    return lacksNodes && workload_.kind->awaitsReservedNodes
               ? Wait{Reason::Room, "the nodes that it needs are reserved"}
               : std::move(*best);
  }

 private:
  const std::string& resourceName(ResourceId resource) const { return cluster_.ledger.resources()[resource]; }
  const std::string& flavorName(FlavorId flavor) const { return cluster_.ledger.flavors()[flavor]; }
  std::string amountText(ResourceId resource, Amount amount) const {
    return to_string(amount) + (resourceName(resource) == kMemory ? " MiB" : "");
  }

  Wait explainAlternative(const FlavorOptions& options, const Alternative& alternative) {
    std::vector<Obstacle> obstacles;
    for (const Group* group : options.groups()) {
      const auto begin = std::ssize(obstacles);
      for (const Option& option : group->options) {
        if (auto obstacle = judge(options, alternative, *group, option))
          obstacles.push_back(std::move(*obstacle));
      }
      if (std::ssize(obstacles) - begin == std::ssize(group->options))
        return sumUp(std::move(obstacles), begin);
    }
    // Each group has a flavor with the quota, so it is their nodes that fail.
    const auto begin = std::ssize(obstacles);
    for (const FlavorOptions::Selection& selection : options.selections()) {
      const auto isAvailable = [&](const Charge& each) {
        return each.amount <= availableFor(workload_, *each.account);
      };
      if (!std::ranges::all_of(options.demand(selection), isAvailable)) continue;
      std::string flavors;
      for (const Option* option : selection)
        flavors += (flavors.empty() ? "" : "+") + flavorName(option->flavor);
      obstacles.push_back(judgeRoom(options.fit(selection), flavors));
    }
    if (std::ssize(obstacles) == begin) {
      const bool forGood = options.selections().empty();
      obstacles.push_back({"", forGood ? Reason::Flavor : Reason::Quota,
                           forGood ? "no node has a flavor of each resource group"
                                   : "the flavors that have quota left share no node",
                           forGood});
    }
    return sumUp(std::move(obstacles), begin);
  }

  static Wait sumUp(std::vector<Obstacle> obstacles, std::ptrdiff_t deciding) {
    const Obstacle& best = *std::max_element(obstacles.begin() + deciding, obstacles.end(), isLessHopeful);
    Wait wait = best.permanent ? never(best.reason, best.message) : Wait{best.reason, best.message};
    wait.flavors = std::move(obstacles);
    return wait;
  }

  std::optional<Obstacle> judge(const FlavorOptions& options, const Alternative& alternative,
                                const Group& group, const Option& option) {
    const std::string& flavor = flavorName(option.flavor);
    if (!alternative.filter->flavors.has(option.flavor)) {
      return Obstacle{flavor, Reason::Flavor, "its constraint rules out " + flavor, true};
    }
    const Fit fit = options.fit(option);
    if (!options.suits(option)) return judgeRoom(fit, flavor);
    Demand demand;
    options.addDemand(group, option, demand);
    std::optional<Obstacle> worst;
    for (const Charge& each : demand) {
      auto obstacle = judgeQuota(each);
      if (obstacle && (!worst || hope(*obstacle) < hope(*worst))) worst = std::move(obstacle);
    }
    if (worst && !worst->permanent && !cluster_.placer.couldEverRun(fit)) return judgeRoom(fit, flavor);
    return worst;
  }

  std::optional<Obstacle> judgeQuota(const Charge& each) const {
    const auto& [account, amount] = each;
    const Amount available = availableFor(workload_, *account);
    if (amount <= available) return std::nullopt;
    const ResourceId resource = account->resource;
    const Amount ceiling = highestCeilingFor(workload_, *account);
    const bool forGood = amount > ceiling;
    std::string message = "needs " + amountText(resource, amount) + " " + resourceName(resource) + " of " +
                          flavorName(account->flavor) + ", ";
    message += forGood ? "and may have at most " + amountText(resource, ceiling)
                       : amountText(resource, available) + " available";
    if (workload_.neverBorrows) message += " without borrowing";
    if (const Time most = workload_.queue->policy->maxBorrowTime; workload_.timeLimit > most)
      message += "; only jobs of up to " + formatDuration(most) + " borrow";
    return Obstacle{flavorName(account->flavor), Reason::Quota, message,  forGood,
                    resourceName(resource),      amount,        available};
  }

  Obstacle judgeRoom(const Fit& fit, const std::string& flavor) {
    const std::string nodes = flavor.empty() ? "node" : flavor + " node";
    if (fit.gauge->pool->models.empty()) return {flavor, Reason::Flavor, "it may use no " + nodes, true};
    if (fit.gauge->mostPerNode == 0) {
      const bool inCell = fit.alternative->cellLevel < 0;
      const std::string where = inCell ? " in one " + cluster_.levels.name(fit.alternative->cellLevel) : "";
      return {flavor, inCell ? Reason::Topology : Reason::Room, "no " + nodes + " has " + pieceText() + where,
              true};
    }
    if (cluster_.placer.hasRoom(fit)) return held(flavor);
    const Extent extent = cluster_.placer.extentOf(fit);
    const int level = boundingLevel(extent);
    const Tree& tree = *fit.kind->tree;
    const bool inDomain = level <= tree.top() && (level > 0 || workload_.kind->maxNodes != 1);
    const bool inBlocks =
        tree.hasBlocks() && !fit.alternative->filter->outsideBlocks && fit.fewestNodes() > 1;
    const bool inIsland =
        level == tree.islands() && !tree.hasBlocks() && tree.size(level) > 1 && fit.fewestNodes() > 1;
    const bool forGood = !cluster_.placer.couldEverRun(fit);
    std::string message = "needs " + (fit.tasks > 1 ? to_string(fit.tasks) + " x " : "") + pieceText();
    message +=
        " on " + (workload_.kind->minNodes > 1 ? counted(workload_.kind->minNodes, nodes) : nodes + "s");
    if (inDomain || fit.alternative->cellLevel < 0) {
      message += " in one " +
                 cluster_.levels.name(fit.alternative->cellLevel < 0 ? fit.alternative->cellLevel : level,
                                      tree.topology());
    }
    if (inIsland) message += " in one switch tree";
    if (extent.segmented) message += " in segments of " + to_string(fit.kind->segment.size);
    for (const Segment& inner : fit.kind->segment.inner) message += " and " + to_string(inner.size);
    const bool needsIdleBlocks = tree.hasBlocks() && fit.gauge->piece.fences != kNoTree;
    if (needsIdleBlocks) message += " with the blocks to itself";
    message += forGood ? ", more than there is" : ", " + roomText(fit, level);
    const bool shaped = inDomain || inIsland || inBlocks || needsIdleBlocks || extent.segmented ||
                        fit.alternative->cellLevel < 0;
    return {flavor, shaped ? Reason::Topology : Reason::Room, message, forGood};
  }

  std::string roomText(const Fit& fit, int level) {
    const bool none = cluster_.gauges.sample(*fit.gauge).count == 0;
    const Count most =
        none ? 0 : std::ranges::max(cluster_.gauges.room(*fit.gauge).slots(level)) * fit.kind->segment.size;
    if (most >= fit.tasks && fit.kind->tree->hasBlocks()) return "but the free nodes lie in too many blocks";
    if (most >= fit.tasks) return "which the free nodes cannot provide";
    return most == 0 ? "none has room" : "there is room for " + to_string(most);
  }

  // "(8 gres/gpu, 32 cpu)"
  std::string pieceText() const {
    const Piece& piece = workload_.kind->piece;
    std::string text = piece.exclusive ? "a whole node" : "";
    for (const Need& need : piece.needs) {
      text += (text.empty() ? "" : ", ") + amountText(need.resource, need.perTask + need.perNode) + " " +
              resourceName(need.resource);
    }
    if (piece.allMemory) text += text.empty() ? "all memory" : ", all memory";
    return "(" + text + ")";
  }

  Obstacle held(const std::string& flavor) const {
    if (attempt_.brokenHold == nullptr)
      return {flavor, Reason::Quota, "the free nodes would give it more than its quota"};
    const Hold& hold = *attempt_.brokenHold;
    const Time minutes = (std::max<Time>(hold.from - now_, 0) + 59) / 60;
    const std::string when =
        hold.isOpenEnded ? ", which has waited longer" : ", due in " + counted(minutes, "minute");
    return {flavor, Reason::Held, "what it needs is held for job " + to_string(hold.workload.id) + when};
  }

  Cluster& cluster_;
  const Workload& workload_;
  Time now_;
  Attempt attempt_;
};

Wait explainPart(Cluster& cluster, Pending& pending, Holds& holds, const Workload& workload, Time now) {
  const ClusterQueue& policy = *workload.queue->policy;
  if (workload.isStopped()) {
    const std::string who =
        policy.stopPolicy == workload.stopPolicy() ? policy.name : "its user's LocalQueue in " + policy.name;
    return {Reason::Stopped,
            who + " has stopPolicy " + (workload.stopPolicy() == StopPolicy::Hold ? "Hold" : "HoldAndDrain")};
  }
  Wait wait = Explainer(cluster, holds, workload, now).run();
  for (std::size_t i = 0; workload.others != nullptr && i < workload.others->size(); ++i) {
    Wait other = Explainer(cluster, holds, (*workload.others)[i], now).run();
    if (hope(other) > hope(wait)) wait = std::move(other);
  }
  const Waiting* first = policy.strictFifo && !wait.permanent ? pending.first(*workload.queue) : nullptr;
  if (first == nullptr || first->workload.id == workload.id) return wait;
  return {Reason::Order, "behind job " + to_string(first->workload.id) + " in a StrictFIFO queue", false,
          std::move(wait.flavors)};
}

Wait explainWhole(Cluster& cluster, Pending& pending, Holds& holds, const Workload& workload, Time now) {
  Wait wait = explainPart(cluster, pending, holds, workload, now);
  if (wait.reason != Reason::Ready || workload.leader == 0) return wait;
  const std::vector<Workload> parts = pending.partsOf(workload.leader);
  for (const Workload& part : parts) {
    Wait other = explainPart(cluster, pending, holds, part, now);
    if (other.reason == Reason::Ready) continue;
    other.message += " (for its part " + to_string(part.id) + ")";
    return other;
  }
  if (parts.empty() || !attemptAll(cluster, holds, parts, now, Depth::WithoutVictims).empty()) return wait;
  return {Reason::Quota, "its " + counted(std::ssize(parts), "part") + " do not fit together"};
}

}  // namespace

Wait explain(Cluster& cluster, Pending& pending, Holds& holds, std::span<const Workload> workloads,
             Time now) {
  std::optional<Wait> best;
  for (const Workload& workload : workloads) {
    // The verdicts on a wide job cost too much to be made again each time.
    std::optional<PassingGauges> passing;
    if (workload.tasks == 1) passing.emplace(*workload.kind);
    Wait wait = explainWhole(cluster, pending, holds, workload, now);
    if (!best || hope(wait) > hope(*best)) best = std::move(wait);
  }
  constexpr std::array kOwners{"partition", "account", "QOS"};
  const QueueRules& rules = cluster.policy.settings.queueRules;
  std::string owner = kOwners.at(static_cast<std::size_t>(rules.queueBy));
  if (rules.queueBy != QueueBy::Partition && !rules.partitions.empty()) owner += " or its partition";
  return best ? std::move(*best) : Wait{Reason::NoQueue, "its " + owner + " has no ClusterQueue"};
}

}  // namespace cohort::core
