#include "cli/init/first_policy.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "base/text.hpp"
#include "cli/init/owners.hpp"
#include "cli/live/cluster.hpp"
#include "conf/audit/slurm_names.hpp"
#include "topology/hostlist.hpp"

namespace cohort {
namespace {

constexpr const char* kAnyNode = "any-node";
// Any share of a queue with this weight is above those of ordinary queues, and below those with none.
constexpr double kSlightWeight = 1e-6;

std::string shellWord(const std::string& text) {
  const auto isPlain = [](unsigned char c) {
    return std::isalnum(c) != 0 ||
           std::string_view("-_./:=,").find(static_cast<char>(c)) != std::string_view::npos;
  };
  if (std::ranges::all_of(text, isPlain)) return text;
  std::string word;
  for (const char letter : printable(text)) word += letter == '\'' ? "'\\''" : std::string(1, letter);
  return "'" + word + "'";
}

std::vector<const Partition*> servedPartitions(const SlurmConfig& config, const NodeKinds& kinds) {
  std::vector<const Partition*> served;
  for (const Partition& partition : config.partitions) {
    if (kinds.serves(partition)) served.push_back(&partition);
  }
  return served;
}

class PolicyMaker {
 public:
  explicit PolicyMaker(const SlurmConfig& config) : config_(config) {}

  FirstPolicy make() {
    addFlavors();
    setRules();
    for (const std::string& scavenger : preemption_.scavengers()) addScavenger(scavenger);
    for (const Owner& owner : site_.owners) addOwner(owner);
    if (splitsOwners_) std::ranges::copy(meekMatches_, std::back_inserter(settings_.queueRules.matches));

    Member root{site_.root};
    if (std::ranges::any_of(site_.unowned, [](Amount amount) { return amount > 0; }))
      root.resourceGroups = {
          groupOf([&](std::size_t kind) { return Quota{.nominal = site_.unowned[kind]}; })};
    protectJobsWithinLimits(root);
    if (!root.resourceGroups.empty()) policy_.cohorts.push_back(root);
    for (const auto& [name, parent] : site_.cohorts) policy_.cohorts.push_back({name, parent});
    excludeOtherGres();
    warnOfLostRights();
    return std::move(first_);
  }

 private:
  void addFlavors() {
    for (const NodeKind& kind : kinds_.all()) {
      policy_.flavors.push_back({kind.name});
      if (!kind.feature.empty()) policy_.flavors.back().nodeLabels["gpu"] = kind.feature;
      std::vector<std::string> names;
      for (const NodeId node : kind.nodes) names.push_back(config_.nodes[node].name);
      first_.notes["ResourceFlavor/" + kind.name] =
          fmt::format("{} {} on {}\n{}", kinds_.amountIn(kind), kinds_.resource(), compressHostlist(names),
                      kinds_.whyMerged());
    }
  }

  void setRules() {
    if (config_.preemptType == "preempt/qos" || config_.preemptType == "preempt/partition_prio")
      settings_.otherPreemptType = config_.preemptType;
    if (partitions_.size() < config_.partitions.size()) {
      for (const Partition* partition : partitions_) servedNames_.push_back(partition->name);
    }
    for (const Owner& owner : site_.owners) takenNames_.insert(lowercase(owner.name));
    QueueRules& rules = settings_.queueRules;
    rules.queueBy = site_.queueBy;
    if (rules.queueBy == QueueBy::Partition) return;
    takenNames_.merge(rules.queueBy == QueueBy::Account ? accountNames(*config_.accounting)
                                                        : qosNames(*config_.accounting));
    if (rules.queueBy == QueueBy::Qos && preemption_.goesByQos())
      std::erase_if(takenNames_, [&](const auto& name) { return preemption_.scavengers().contains(name); });
    rules.partitions = servedNames_;
    rules.defaultQueue = freeName("general");
  }

  // One to which queueBy sends no other jobs.
  std::string freeName(std::string name) {
    while (!takenNames_.insert(lowercase(name)).second) name += "-jobs";
    return name;
  }

  // quotaIn(kind) gives nothing for a kind that is to be left out.
  template <typename QuotaIn>
  ResourceGroup groupOf(QuotaIn quotaIn) const {
    ResourceGroup group{{kinds_.resource()}};
    for (std::size_t kind = 0; kind < kinds_.all().size(); ++kind) {
      std::optional<Quota> quota = quotaIn(kind);
      if (!quota) continue;
      quota->resource = kinds_.resource();
      group.flavors.push_back({kinds_.all()[kind].name, {*quota}});
    }
    return group;
  }

  ClusterQueue& addQueue(const std::string& name, const std::string& cohort, ResourceGroup group,
                         std::string note) {
    first_.notes["ClusterQueue/" + name] = std::move(note);
    return policy_.queues.emplace_back(ClusterQueue{{name, cohort, {std::move(group)}}});
  }

  QueueMatch matchOf(const std::string& queue, std::vector<std::string> classes) const {
    if (preemption_.goesByQos()) return {queue, servedNames_, {}, std::move(classes)};
    return {queue, std::move(classes)};
  }

  void addScavenger(const std::string& name) {
    const auto partition = std::ranges::find(partitions_, name, &Partition::name);
    const auto nothing = [&](std::size_t kind) {
      const bool reaches = preemption_.goesByQos() || kinds_.amountIn(kinds_.all()[kind], *partition) > 0;
      return reaches ? std::optional(Quota{}) : std::nullopt;
    };
    ClusterQueue& queue = addQueue(
        freeName(name), site_.root, groupOf(nothing),
        fmt::format("Others may preempt the {} {}, so it has no quota.", preemption_.classWord(), name));
    queue.weight = 0;
    if (preemption_.preemptsByPriority(name)) {
      queue.reclaimWithinCohort = Preempts::LowerPriority;
      queue.weight = kSlightWeight;
    }
    settings_.queueRules.matches.push_back(matchOf(queue.name, {name}));
  }

  // A queue's jobs all have the same rights. So if only some of an owner's may preempt the scavengers, the
  // others, the meek ones, get a queue beside it.
  void addOwner(const Owner& owner) {
    std::vector<std::string> meek;
    std::ranges::copy_if(owner.classes, std::back_inserter(meek),
                         [&](const std::string& name) { return !preemption_.preemptsAllScavengers(name); });
    const bool isSplit = !meek.empty() && meek.size() < owner.classes.size();
    std::string name = owner.name.empty() ? settings_.queueRules.defaultQueue : owner.name;
    std::string cohort = owner.cohort;
    if (isSplit && !owner.grpTres.empty() && cohort != name) {
      site_.cohorts.try_emplace(name, cohort);
      cohort = name;
    }
    addPart(owner, name, cohort, true, originOf(owner)).reclaimWithinCohort =
        meek.empty() || isSplit ? Preempts::Any : Preempts::Never;
    addLift(owner);
    if (isSplit) {
      const std::string note =
          fmt::format("The jobs of {} that may not preempt. They borrow its quota.", name);
      name = freeName(name + "-" + meek[0]);
      addPart(owner, name, cohort, false, note);
      splitsOwners_ = true;
    }
    if (meek.empty()) return;
    QueueMatch& match = meekMatches_.emplace_back(matchOf(name, meek));
    if (owner.name.empty()) return;
    if (site_.queueBy == QueueBy::Partition) match.partitions = {owner.name};
    if (site_.queueBy == QueueBy::Account) match.accounts = {owner.name};
    if (site_.queueBy == QueueBy::Qos) match.qos = {owner.name};
  }

  // A queue that Slurm lets exceed its quota is kept from preemption. It keeps its limit when that is lifted,
  // since nobody could take back what it borrows.
  ClusterQueue& addPart(const Owner& owner, const std::string& name, const std::string& cohort, bool hasQuota,
                        std::string note) {
    const auto nominalOf = [&](const Owner::Part& part) { return hasQuota ? part.quota : 0; };
    const bool isEnforced = config_.accounting->enforcesLimits;
    const bool canExceed =
        owner.grpTres.empty() || std::ranges::any_of(owner.parts, [&](const Owner::Part& part) {
          return nominalOf(part) <
                 std::min(isEnforced ? part.limit.value_or(part.reach) : part.reach, part.reach);
        });
    if (canExceed) settings_.minRuntime[name] = kNever;
    const auto quotaIn = [&](std::size_t kind) {
      const Owner::Part& part = owner.parts[kind];
      Quota quota{.nominal = nominalOf(part)};
      if (canExceed && isEnforced && part.limit) quota.borrowingLimit = *part.limit - quota.nominal;
      return part.reach > 0 ? std::optional(quota) : std::nullopt;
    };
    return addQueue(name, cohort, groupOf(quotaIn), std::move(note));
  }

  std::string originOf(const Owner& owner) const {
    if (owner.name.empty()) return "All other jobs. Its quota is what the limits leave.";
    if (owner.grpTres.empty()) return "Its quota is an equal part of the nodes that it shares with others.";
    const bool isAccount = site_.queueBy == QueueBy::Account;
    return fmt::format("Its quota follows GrpTRES={} of the {} {}{}.", owner.grpTres,
                       isAccount ? "account" : "QOS", owner.limitHolder,
                       isAccount && owner.cohort == owner.name ? ", less the quotas below it" : "");
  }

  // A limit of 0 is a ban, and stays. So does one on a type of GPU whose flavor has others as well.
  void addLift(const Owner& owner) {
    std::vector<std::string> lifted;
    for (const auto& limit : live::parseTres(owner.grpTres)) {
      const auto isWholeKind = [&](const NodeKind& kind) { return kind.types == std::set{limit.first}; };
      if (limit.second > 0 &&
          (limit.first == kinds_.resource() || std::ranges::any_of(kinds_.all(), isWholeKind)))
        lifted.push_back(limit.first + "=-1");
    }
    if (lifted.empty()) return;
    const std::string holder = shellWord(owner.limitHolder);
    first_.lifts.push_back(fmt::format(
        "sacctmgr -i modify {} set {}",
        site_.queueBy == QueueBy::Account
            ? fmt::format("account {} {}", holder, shellWord("cluster=" + config_.accounting->cluster))
            : "qos " + holder,
        shellWord(fmt::format("GrpTRES={}", fmt::join(lifted, ",")))));
  }

  // Whole nodes and the rule on guests would restart jobs that are within their limits. Scavengers that take
  // no GPU are then charged for CPUs, and so still give way.
  void protectJobsWithinLimits(Member& root) {
    const std::size_t scavengers = preemption_.scavengers().size();
    settings_.guestsAreProtected = policy_.queues.size() > scavengers + settings_.minRuntime.size();
    if (!settings_.guestsAreProtected) settings_.guaranteeLevel = "node";
    if (!settings_.guestsAreProtected || scavengers == 0 || kinds_.resource() == kCpu) return;

    const auto cpus = [](Amount amount) {
      return ResourceGroup{{std::string(kCpu)}, {{kAnyNode, {{std::string(kCpu), amount}}}}};
    };
    Amount total = 0;
    for (const Node& node : config_.nodes) total += amountOf(node.resources, kCpu);
    root.resourceGroups.push_back(cpus(total));
    for (std::size_t i = 0; i < scavengers; ++i) policy_.queues[i].resourceGroups.push_back(cpus(0));
    policy_.flavors.push_back({kAnyNode});
    first_.notes[std::string("ResourceFlavor/") + kAnyNode] =
        "The queues without a quota also borrow CPUs, so that their jobs without a GPU give way too.";
  }

  // A job that asks for a GRES which its queue does not cover would wait for ever.
  void excludeOtherGres() {
    std::set<std::string> others;
    for (const Node& node : config_.nodes) {
      for (const auto& entry : node.resources) {
        const std::string name = entry.first.substr(0, entry.first.find(':'));
        if (name.starts_with("gres/") && !kGpu.starts_with(name)) others.insert(name);
      }
    }
    policy_.excludedResourcePrefixes.assign(others.begin(), others.end());
  }

  void warnOfLostRights() {
    for (const std::string& name : preemption_.classes()) {
      const bool keepsRights = preemption_.scavengers().contains(name)
                                   ? preemption_.preemptsByPriority(name)
                                   : preemption_.preemptsAllScavengers(name);
      if (keepsRights || !preemption_.preemptsAny(name)) continue;
      first_.warnings.push_back(fmt::format(
          "the {} {} may preempt only some of {}; a queue cannot, so under this policy it preempts none",
          preemption_.classWord(), quoted(name),
          printable(fmt::to_string(fmt::join(preemption_.scavengers(), ", ")))));
    }
  }

  const SlurmConfig& config_;
  NodeKinds kinds_{config_};
  const std::vector<const Partition*> partitions_ = servedPartitions(config_, kinds_);
  const SitePreemption preemption_{config_, partitions_};
  Ownership site_ = ownershipOf(config_, partitions_, preemption_, kinds_);

  FirstPolicy first_;
  Policy& policy_ = first_.policy;
  Settings& settings_ = policy_.settings;
  std::vector<std::string> servedNames_;  // Of the partitions. Empty for all.
  std::set<std::string> takenNames_;
  // Needed only if some owner is split, as that one's match would take the jobs of owners below it.
  std::vector<QueueMatch> meekMatches_;
  bool splitsOwners_ = false;
};

}  // namespace

FirstPolicy firstPolicy(const SlurmConfig& config) { return PolicyMaker(config).make(); }

}  // namespace cohort
