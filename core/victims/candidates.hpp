// The jobs that a claimant could take: by node and domain for room, and wherever they run for quota.
#pragma once

#include "core/victims/lawful_set.hpp"

namespace cohort::core {

// A node that could take more of the job's tasks.
struct Clearable {
  struct Occupant {
    Candidate candidate;
    const Allocation* allocation;
  };

  DomainId leaf = 0;
  bool isNamed = false;              // A count in the job's constraint, or its --nodelist, asks for it.
  std::vector<Occupant> occupants;   // The cheapest first.
  Count gain = 0;                    // In tasks, without all of them.
  Count gainAfter = 0;               // Of the domain's later nodes together.
  std::vector<Candidate> clearance;  // The cheap occupants whose going gains all that the job can use.
  Price pricePerTask;
};

// A domain that could hold the whole job.
struct ClearableDomain {
  int level = 0;
  DomainId id = 0;
  std::vector<Clearable> nodes;  // The cheapest first.
  Price estimate;
};

class Candidates {
 public:
  // Only jobs below the price count.
  Candidates(Trial& trial, const Rights& rights, const Prices& prices, std::optional<Price> bound)
      : trial_(trial), cluster_(trial.cluster()), rights_(rights), prices_(prices), bound_(bound) {}

  // Both look at about `most` jobs, and list the cheapest first. The first begins at a leaf.
  std::vector<ClearableDomain> forRoom(DomainId first, std::int64_t most);
  std::vector<Candidate> forQuota(const Queue& first, std::int64_t most);
  // Whether they have looked at every job.
  bool areAll() const { return areAll_; }

  // The tasks that the node could take without its occupants from that one on.
  Count tasksWithout(const Clearable& node, std::size_t first) const;
  // The tasks for which the domain has no room.
  Count missingIn(const ClearableDomain& domain) const;

 private:
  std::optional<Candidate> candidate(Running* job) const;
  Clearable clearable(DomainId leaf) const;
  void price(Clearable& node, Count missing) const;
  bool price(ClearableDomain& domain) const;

  Trial& trial_;
  Cluster& cluster_;
  const Rights& rights_;
  const Prices& prices_;
  std::optional<Price> bound_;
  bool areAll_ = true;
};

}  // namespace cohort::core
