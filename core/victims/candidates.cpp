#include "core/victims/candidates.hpp"

namespace cohort::core {

std::optional<Candidate> Candidates::candidate(Running* job) const {
  // The price is the quicker of the two to tell, and no other ground makes it lower.
  if (job->absent || (bound_ && !prices_.mayBeBelow(*bound_, job))) return std::nullopt;
  const std::optional<Ground> ground = rights_.over(job);
  if (!ground) return std::nullopt;
  const Candidate found{job, *ground, prices_.of(job, *ground)};
  return !bound_ || found.price < *bound_ ? std::optional(found) : std::nullopt;
}

Count Candidates::tasksWithout(const Clearable& node, std::size_t first) const {
  NodeTable::WhatIf whatIf(cluster_.nodeTable);
  for (const auto& [candidate, allocation] : std::span(node.occupants).subspan(first)) {
    if (!candidate.job->absent) whatIf.vacate(*allocation);
  }
  return cluster_.nodeTable.tasksAt(trial_.claim().fit->gauge->piece, node.leaf);
}

Count Candidates::missingIn(const ClearableDomain& domain) const {
  const Fit& fit = *trial_.claim().fit;
  const NodeTable& nodes = cluster_.nodeTable;
  return fit.tasks - (domain.level == 0
                          ? nodes.tasksAt(fit.gauge->piece, nodes.leafFrom(*fit.kind->tree, domain.id))
                          : cluster_.gauges.room(*fit.gauge).tasks(domain.level)[domain.id]);
}

Clearable Candidates::clearable(DomainId leaf) const {
  const Fit& fit = *trial_.claim().fit;
  Clearable node{leaf, std::ranges::any_of(fit.alternative->filter->nodes.quorums,
                                           [&](const Quorum& each) { return each.members.has(leaf); })};
  const auto addOccupantsOf = [&](DomainId each) {
    for (Running* job : cluster_.jobsOn(each)) {
      if (const std::optional<Candidate> found = candidate(job)) {
        node.occupants.push_back(
            {*found, &*std::ranges::lower_bound(job->footprint, each, {}, &Allocation::leaf)});
      }
    }
  };
  addOccupantsOf(leaf);
  std::ranges::for_each(cluster_.nodeTable.neighboursInTheWay(fit.gauge->piece, leaf), addOccupantsOf);
  if (node.occupants.empty()) return node;
  std::ranges::sort(node.occupants, isCheaper, &Clearable::Occupant::candidate);
  node.gain = tasksWithout(node, 0) - cluster_.nodeTable.tasksAt(fit.gauge->piece, leaf);
  return node;
}

// Takes the cheapest occupants until the node has gained enough, and then spares those that did not help.
void Candidates::price(Clearable& node, Count missing) const {
  const auto tasks = [&] { return cluster_.nodeTable.tasksAt(trial_.claim().fit->gauge->piece, node.leaf); };
  const Count gain = std::min(node.gain, missing);
  const Count enough = tasks() + gain;
  NodeTable::WhatIf whatIf(cluster_.nodeTable);
  auto last = node.occupants.begin();
  while (tasks() < enough) whatIf.vacate(*(last++)->allocation);
  while (last-- != node.occupants.begin()) {
    whatIf.occupy(*last->allocation);
    if (tasks() >= enough) continue;
    whatIf.vacate(*last->allocation);
    node.clearance.push_back(last->candidate);
    // A wide victim's price is spread over as many of its nodes as the job could use.
    Price part = last->candidate.price;
    part.loss /= static_cast<double>(
        gain * std::min((missing + gain - 1) / gain, std::ssize(last->candidate.job->footprint)));
    node.pricePerTask = node.pricePerTask + part;
  }
}

// Returns false if the domain cannot get the room.
bool Candidates::price(ClearableDomain& domain) const {
  Count missing = std::max<Count>(missingIn(domain), 1);
  for (Clearable& node : domain.nodes) price(node, missing);
  std::ranges::stable_sort(domain.nodes, {},
                           [](const Clearable& node) { return std::pair(!node.isNamed, node.pricePerTask); });
  for (std::size_t i = domain.nodes.size(); i-- > 1;) {
    domain.nodes[i - 1].gainAfter = domain.nodes[i].gainAfter + domain.nodes[i].gain;
  }
  for (auto node = domain.nodes.begin(); node != domain.nodes.end() && missing > 0;
       missing -= (node++)->gain) {
    Price price = node->pricePerTask;
    price.loss *= static_cast<double>(std::min(node->gain, missing));
    domain.estimate = domain.estimate + price;
  }
  if (domain.level == 0)
    domain.estimate = domain.estimate + prices_.ofSpreading(trial_.claim(), domain.nodes.front().leaf);
  return missing <= 0;
}

std::vector<ClearableDomain> Candidates::forRoom(DomainId first, std::int64_t most) {
  const Fit& fit = *trial_.claim().fit;
  const Tree& tree = *fit.kind->tree;
  const int level = fit.tasks == 1 ? 0 : boundingLevel(cluster_.placer.extentOf(fit));
  // Within a rack, a node's neighbours matter as much as the node itself.
  const int window = std::min(level, std::max(tree.top() - 1, 0));
  first = tree.descendants(window, tree.ancestor(0, cluster_.nodeTable.leafIn(tree, first), window), 0).begin;

  std::map<DomainId, ClearableDomain> byId;
  std::int64_t looks = 0;
  DomainId step = 0;
  for (; step < tree.size(0) && looks < most; ++step) {
    const DomainId inTree = (first + step) % tree.size(0);
    const DomainId leaf = cluster_.nodeTable.leafFrom(tree, inTree);
    if (!fit.gauge->pool->leaves.has(leaf)) continue;
    looks += std::ssize(cluster_.jobsOn(leaf));
    if (Clearable node = clearable(leaf); node.gain > 0) {
      const DomainId id = tree.ancestor(0, inTree, level);
      byId.try_emplace(id, ClearableDomain{level, id}).first->second.nodes.push_back(std::move(node));
    }
  }
  cluster_.effort += looks;
  areAll_ = areAll_ && step == tree.size(0);

  std::vector<ClearableDomain> domains;
  for (auto& [id, domain] : byId) {
    if (price(domain)) domains.push_back(std::move(domain));
  }
  std::ranges::stable_sort(domains, {}, &ClearableDomain::estimate);
  return domains;
}

// Only borrowers and the queue's own jobs have quota to give. A job in a reservation gives only its nodes.
std::vector<Candidate> Candidates::forQuota(const Queue& first, std::int64_t most) {
  const Claim& claim = trial_.claim();
  std::uint64_t shortBits = 0;
  for (const PairId pair : claim.shortPairs) shortBits |= bitOf(pair);
  std::vector<Candidate> candidates;
  std::int64_t looks = 0;
  std::size_t step = 0;
  for (; step < cluster_.queues.size() && looks < most; ++step) {
    const Queue& queue = cluster_.queues[(first.index + step) % cluster_.queues.size()];
    if (queue.tenant->root != claim.workload->queue->tenant->root) continue;
    if (&queue != claim.workload->queue && claim.reach != Reach::Anyone && !rights_.exposes(*queue.tenant))
      continue;
    looks += std::ssize(queue.running);
    for (Running* job : queue.running) {
      if (job->inReservation || (job->pairBits & shortBits) == 0) continue;
      const std::optional<Candidate> found = candidate(job);
      if (found && (found->ground < Ground::Spread || claim.reach == Reach::Anyone))
        candidates.push_back(*found);
    }
  }
  cluster_.effort += looks;
  areAll_ = areAll_ && step == cluster_.queues.size();
  std::ranges::sort(candidates, isCheaper);
  return candidates;
}

}  // namespace cohort::core
