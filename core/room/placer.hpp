// Whether and where a job has room on the nodes of some flavor.
#pragma once

#include "core/room/layout.hpp"
#include "core/room/node_preference.hpp"

namespace cohort::core {

// So many tasks of one kind, in one alternative, on one blend of flavors.
struct Fit {
  const Kind* kind = nullptr;
  const Alternative* alternative = nullptr;
  Gauge* gauge = nullptr;
  Count tasks = 0;

  Count fewestNodes() const;
};

class Placer {
 public:
  Placer(const Policy& policy, const NodeTable& nodeTable, const Kinds& kinds, Gauges& gauges)
      : nodeTable_(nodeTable),
        gauges_(gauges),
        preference_(policy, nodeTable, kinds),
        strategy_(policy.settings.placement) {}

  bool hasRoom(const Fit& fit);
  // The job is sure to have room until that many nodes have changed. 0 if it has none now.
  Count slack(const Fit& fit);
  // Whether it would have room if no job ran: on any nodes, or on those in service.
  bool couldEverRun(const Fit& fit, bool onlyInService = false);
  // The least of a resource that it would hold, wherever it went.
  Amount leastUse(const Fit& fit, const Need& need) const;
  // Empty if it has no room. It stays within the domains that its queue uses, if there are any and it can.
  Footprint place(const Fit& fit, const OwnedDomains* home);
  // In the levels of the kind's tree.
  Extent extentOf(const Fit& fit) const { return layoutOf(fit).extent; }

 private:
  Layout layoutOf(const Fit& fit) const;
  const Room* vacancyFor(const Fit& fit);
  std::optional<Placement> placeBySample(const Fit& fit);
  Placement placeByRoom(const Fit& fit, const OwnedDomains* home);
  void preferFullNodes(const Fit& fit, const Room& room, Placement& placement) const;

  const NodeTable& nodeTable_;
  Gauges& gauges_;
  NodePreference preference_;
  Strategy strategy_;
};

}  // namespace cohort::core
