// Whether and where a job has room on the nodes of some flavor.
#pragma once

#include "core/room/kinds.hpp"
#include "core/room/spread.hpp"

namespace cohort::core {

// So many tasks of one kind, in one way, on one blend of flavors.
struct Fit {
  const Kind* kind = nullptr;
  const Alternative* alternative = nullptr;
  Gauge* gauge = nullptr;
  Count tasks = 0;

  Count fewestNodes() const;
};

class Placer {
 public:
  Placer(const NodeTable& nodeTable, Gauges& gauges, Strategy strategy)
      : nodeTable_(nodeTable), gauges_(gauges), strategy_(strategy) {}

  bool hasRoom(const Fit& fit);
  // The job is sure to have room until that many nodes have changed. 0 if it has none now.
  Count slack(const Fit& fit);
  // Whether it would have room if no job ran and no node were drained.
  bool couldEverRun(const Fit& fit);
  // The least of a resource that it would hold, wherever it went.
  Amount leastUse(const Fit& fit, const Need& need) const;
  // Empty if it has no room.
  Footprint place(const Fit& fit);
  Extent extentOf(const Fit& fit) const;

 private:
  std::optional<Placement> placeBySample(const Fit& fit);
  void preferFullNodes(const Fit& fit, const Room& room, Placement& placement) const;

  const NodeTable& nodeTable_;
  Gauges& gauges_;
  Strategy strategy_;
};

}  // namespace cohort::core
