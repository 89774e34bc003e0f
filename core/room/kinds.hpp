// What a job asks of each node and of the network, worked out once for all jobs that ask the same.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "core/decisions.hpp"
#include "core/room/constraint.hpp"
#include "core/room/gauges.hpp"
#include "core/room/network_request.hpp"

namespace cohort::core {

// One flavor, or one from each of several resource groups. The blend of one flavor has that flavor's id.
using BlendId = int;

// One alternative of a constraint, within the nodes that the job is allowed.
struct Filter {
  Match nodes;
  Mask flavors;
  bool outsideBlocks = false;  // Its nodes are in no block, so Slurm applies no rule of blocks.
  std::map<BlendId, std::shared_ptr<const Pool>> pools;
};

// One filter that would satisfy a job, with how closely it is confined inside a node.
struct Alternative {
  std::shared_ptr<Filter> filter;
  int cellLevel = 0;
  bool merelyPreferred = false;                        // Not worth a victim.
  mutable std::vector<std::shared_ptr<Gauge>> gauges;  // By blend.
  struct Verdict {
    std::int64_t serviceChanges = -1;  // At which it was made.
    bool runs = false;
  };
  // Placer's verdicts, by tasks.
  mutable std::map<std::tuple<const Gauge*, Count, bool>, Verdict> runsWhenEmpty;
};

// Whether a job may have the resource although its queue does not cover it: every job has CPUs and memory,
// and a typed GRES also counts under its plain name.
inline bool isOptional(std::string_view resource) {
  return resource == kCpu || resource == kMemory || resource.find(':') != std::string_view::npos;
}

// A resource that counts against quota.
struct Want : Need {
  Amount least = 0;  // For the whole job.
  bool optional = false;
};

struct Kind : NetworkRequest {
  Piece piece;
  std::vector<Want> wants;
  std::vector<Alternative> alternatives;  // Best first. None if there is a flaw.
  Count minNodes = 0;
  Count maxNodes = 0;

  std::shared_ptr<const NodeSet> allowedNodes;
  std::shared_ptr<const Kind> smallest;  // The same with the least of CPUs and memory. Null if this is that.

  bool awaitsReservedNodes = false;
  bool inReservation = false;
  std::vector<std::string> preemptableClasses;
  bool exactDemand = false;  // It holds tasks × perTask, wherever it runs.
  bool plain = false;        // A job that asks for more in every respect fares no better.
  bool unfiltered = false;   // It has no constraint.
  Reason flawReason = Reason::Topology;

  // The same on at least so many nodes.
  Kind spreadOver(Count nodes) const;
  // The same with other amounts of some resources that it needs.
  Kind resized(std::span<const Need> needs) const;
};

// A scope at whose end a kind has no gauges if it had none before. Most waiting jobs are only ever explained,
// and their gauges would take more memory than all else.
class PassingGauges {
 public:
  explicit PassingGauges(const Kind& kind);
  PassingGauges(const PassingGauges&) = delete;
  PassingGauges& operator=(const PassingGauges&) = delete;
  ~PassingGauges();

 private:
  std::vector<const Alternative*> bare_;
};

class Kinds {
 public:
  Kinds(const Policy& policy, const NodeTable& nodeTable, const Levels& levels, Gauges& gauges,
        Names& resources);

  std::shared_ptr<const Kind> of(const Job& job, const Variant& variant);
  Piece pieceOf(const Variant& variant);
  // Whether the Configuration keeps the resource out of all quotas.
  bool excluded(ResourceId resource) const;

  BlendId blend(std::vector<FlavorId> flavors);
  const Mask& nodesOf(BlendId blend) const { return blendNodes_[blend]; }
  Gauge& gauge(const Kind& kind, const Alternative& alternative, BlendId blend) {
    return blend < std::ssize(alternative.gauges) && alternative.gauges[blend]
               ? *alternative.gauges[blend]
               : newGauge(kind, alternative, blend);
  }

 private:
  using Filters = std::vector<Filter>;

  Kind make(const Job& job, const Variant& variant);
  std::shared_ptr<const Kind> smallestLike(const Job& job, Variant variant);

  void addWants(const Variant& variant, Kind& kind);
  void addAlternatives(const Job& job, const Variant& variant, Kind& kind);
  std::shared_ptr<Filters> filters(const Job& job, const Variant& variant, const std::string& constraint);
  const Tree& treeOf(const Variant& variant) const;
  bool maySpanUnlistedNodes(const Variant& variant) const;
  Mask unlistedIn(const Tree& tree) const;
  Mask nodesHaving(std::string_view feature) const;
  Mask flavorsAllowing(std::string_view feature) const;
  Gauge& newGauge(const Kind& kind, const Alternative& alternative, BlendId blend);

  const Policy& policy_;
  const NodeTable& nodeTable_;
  const Levels& levels_;
  Gauges& gauges_;
  Names& resources_;
  Amount coreMultiple_ = 1;  // So many CPUs are whole cores on every node.
  std::map<std::string, std::vector<DomainId>, std::less<>> leavesByFeature_;
  std::vector<Mask> blendNodes_;
  std::map<std::vector<FlavorId>, BlendId> blends_;
  Interner<Filters> filters_;
  Interner<const Kind> kinds_;
};

}  // namespace cohort::core
