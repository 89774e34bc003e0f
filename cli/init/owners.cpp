#include "cli/init/owners.hpp"

#include <algorithm>
#include <numeric>

#include "cli/holdings.hpp"
#include "cli/live/cluster.hpp"

namespace cohort {
namespace {

bool limitsEveryType(const Resources& limits, const NodeKind& kind) {
  return std::ranges::all_of(kind.types, [&](const std::string& type) { return limits.contains(type); });
}

class OwnerFinder {
 public:
  OwnerFinder(const SlurmConfig& config, const std::vector<const Partition*>& partitions,
              const SitePreemption& preemption, NodeKinds& kinds)
      : config_(config),
        accounting_(*config.accounting),
        partitions_(partitions),
        preemption_(preemption),
        kinds_(kinds) {}

  Ownership find() {
    if (!findAccounts() && !findQos()) findPartitions();
    for (Owner& owner : site_.owners) {
      std::erase_if(owner.classes, [&](const auto& name) { return preemption_.scavengers().contains(name); });
    }
    // A partition that takes only scavengers owns nothing.
    std::erase_if(site_.owners,
                  [](const Owner& each) { return each.partition != nullptr && each.classes.empty(); });
    if (std::ranges::any_of(site_.owners, [&](const Owner& each) { return limitSpansKinds(each); }))
      kinds_.merge("These are one flavor, because a GrpTRES counts GPUs of any type.");
    for (const NodeKind& kind : kinds_.all()) divide(kind);
    return std::move(site_);
  }

 private:
  bool limitsResource(const std::string& grpTres) const {
    return std::ranges::any_of(live::parseTres(grpTres), [&](const auto& limit) {
      return limit.first.substr(0, limit.first.find(':')) == kinds_.resource();
    });
  }

  bool findAccounts() {
    std::multimap<std::string, std::string> children;
    for (const auto& [account, parent] : accounting_.accountParents) children.emplace(parent, account);
    Owner others{.cohort = "root"};
    if (!addAccount("root", children, others)) return false;
    site_.queueBy = QueueBy::Account;
    site_.root = "root";
    site_.owners.push_back(std::move(others));
    return true;
  }

  // Returns whether it, or an account below it, is an owner.
  bool addAccount(const std::string& account, const std::multimap<std::string, std::string>& children,
                  Owner& above) {
    const auto limit = accounting_.grpTresOfAccount.find(account);
    const bool isOwner = limit != accounting_.grpTresOfAccount.end() && limitsResource(limit->second);
    Owner own{.name = account, .limitHolder = account, .above = above.name};
    Owner& nearest = isOwner ? own : above;
    nearest.classes.merge(classesOfAccount(account));
    bool hasOwnersBelow = false;
    for (auto [child, end] = children.equal_range(account); child != end; ++child)
      hasOwnersBelow = addAccount(child->second, children, nearest) || hasOwnersBelow;
    if (account == "root") return hasOwnersBelow;

    const std::string& parent = accounting_.accountParents.at(account);
    if (hasOwnersBelow) site_.cohorts[account] = parent;
    if (!isOwner) return hasOwnersBelow;
    own.grpTres = limit->second;
    own.cohort = hasOwnersBelow ? account : parent;
    site_.owners.push_back(std::move(own));
    return true;
  }

  std::set<std::string> classesOfAccount(const std::string& account) const {
    if (!preemption_.goesByQos() || !accounting_.enforcesQos) return preemption_.classes();
    const auto found = accounting_.qosOfAccount.find(account);
    return found == accounting_.qosOfAccount.end() ? std::set<std::string>() : found->second;
  }

  std::set<std::string> classesInUse() const {
    if (accounting_.qosOfAccount.empty()) return preemption_.classes();
    std::set<std::string> classes;
    for (const auto& entry : accounting_.qosOfAccount) classes.merge(classesOfAccount(entry.first));
    return classes;
  }

  bool findQos() {
    site_.root = "all";
    Owner others{.cohort = site_.root, .classes = classesInUse()};
    for (const auto& [name, qos] : accounting_.qos) {
      const bool scavenges = preemption_.goesByQos() && preemption_.scavengers().contains(name);
      if (scavenges || !limitsResource(qos.grpTres) || partitionsWithQos(name) > 0) continue;
      site_.owners.push_back({name, site_.root, nullptr,
                              preemption_.goesByQos() ? std::set{name} : preemption_.classes(), name,
                              qos.grpTres});
      if (preemption_.goesByQos()) others.classes.erase(name);
    }
    if (site_.owners.empty()) return false;
    site_.queueBy = QueueBy::Qos;
    site_.owners.push_back(std::move(others));
    return true;
  }

  std::ptrdiff_t partitionsWithQos(const std::string& qos) const {
    return std::ranges::count(config_.partitions, qos, &Partition::qos);
  }

  void findPartitions() {
    const std::set<std::string> inUse = classesInUse();
    for (const Partition* partition : partitions_) {
      Owner& owner =
          site_.owners.emplace_back(Owner{partition->name, site_.root, partition, {partition->name}});
      if (preemption_.goesByQos()) {
        owner.classes = inUse;
        if (const auto allowed = accounting_.qosAllowedIn.find(owner.name);
            allowed != accounting_.qosAllowedIn.end())
          std::erase_if(owner.classes, [&](const auto& qos) { return !allowed->second.contains(qos); });
      }
      if (partition->qos.empty()) continue;
      if (partitionsWithQos(partition->qos) > 1) {
        owner.cohort = partition->qos;
        if (owner.cohort != site_.root) site_.cohorts[owner.cohort] = site_.root;
      } else if (limitsResource(partition->qosGrpTres)) {
        owner.limitHolder = partition->qos;
        owner.grpTres = partition->qosGrpTres;
      }
    }
  }

  // Were such a limit split among flavors, a job within it could be borrowing.
  bool limitSpansKinds(const Owner& owner) const {
    const Resources limits = live::parseTres(owner.grpTres);
    int reached = 0;
    bool isByType = true;
    for (const NodeKind& kind : kinds_.all()) {
      if (kinds_.amountIn(kind, owner.partition) == 0) continue;
      ++reached;
      isByType = isByType && limitsEveryType(limits, kind);
    }
    return limits.contains(kinds_.resource()) && reached > 1 && !isByType;
  }

  Owner::Part limitedPart(const Owner& owner, const NodeKind& kind) const {
    const Resources limits = live::parseTres(owner.grpTres);
    Owner::Part part{kinds_.amountIn(kind, owner.partition)};
    for (const std::string& type : kind.types) part.quota += amountOf(limits, type);
    if (limitsEveryType(limits, kind)) part.limit = part.quota;
    if (const auto all = limits.find(kinds_.resource()); all != limits.end())
      part.limit = std::min(all->second, part.limit.value_or(all->second));
    part.quota = std::min(part.limit.value_or(part.quota), part.reach);
    return part;
  }

  // Limits come first, even if they add up to more than there is. The other owners share the rest.
  void divide(const NodeKind& kind) {
    Amount rest = kinds_.amountIn(kind);
    std::map<std::string, Amount> below;
    for (Owner& owner : site_.owners) {
      Owner::Part& part = owner.parts.emplace_back(limitedPart(owner, kind));
      const Amount taken = below[owner.name];
      part.quota = std::max<Amount>(part.quota - taken, 0);
      if (!owner.above.empty()) below[owner.above] += taken + part.quota;
      rest -= part.quota;
    }
    rest = std::max<Amount>(rest, 0);
    const std::vector<Amount> claims = claimsOn(kind);
    const std::vector<Amount> shares =
        apportion(std::reduce(claims.begin(), claims.end()) > 0 ? rest : 0, claims);
    for (std::size_t i = 0; i < shares.size(); ++i) {
      Owner::Part& part = site_.owners[i].parts.back();
      const Amount share = std::min(shares[i], part.reach);
      part.quota += share;
      rest -= share;
    }
    site_.unowned.push_back(rest);
  }

  // Each node counts in equal parts for the owners that have it and no limit.
  std::vector<Amount> claimsOn(const NodeKind& kind) const {
    constexpr Amount kParts = 720;
    std::vector<Amount> claims(site_.owners.size());
    for (const NodeId node : kind.nodes) {
      std::vector<std::size_t> claimants;
      for (std::size_t i = 0; i < claims.size(); ++i) {
        const Owner& owner = site_.owners[i];
        if (owner.grpTres.empty() && kinds_.amountOn(node, owner.partition) > 0) claimants.push_back(i);
      }
      for (const std::size_t i : claimants)
        claims[i] += std::max<Amount>(kinds_.amountOn(node) * kParts / std::ssize(claimants), 1);
    }
    return claims;
  }

  const SlurmConfig& config_;
  const Accounting& accounting_;
  const std::vector<const Partition*>& partitions_;
  const SitePreemption& preemption_;
  NodeKinds& kinds_;
  Ownership site_;
};

}  // namespace

Ownership ownershipOf(const SlurmConfig& config, const std::vector<const Partition*>& partitions,
                      const SitePreemption& preemption, NodeKinds& kinds) {
  return OwnerFinder(config, partitions, preemption, kinds).find();
}

}  // namespace cohort
