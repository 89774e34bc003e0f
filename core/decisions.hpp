// What the planner answers.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/state.hpp"

namespace cohort {

// The ground on which a job may take another's place. The first four are Kueue's.
enum class Cause {
  InClusterQueue,
  InCohortReclamation,
  InCohortFairSharing,
  InCohortReclaimWhileBorrowing,
  GuestOnOwnersNodes,
  SpreadOverDomains,
  OtherPreemptType,
};

struct Victim {
  JobId job = 0;
  Cause cause = Cause::InClusterQueue;
  bool awaited = false;  // It ends within reclaimPatience, so it is waited for and not killed.
};

struct Start {
  JobId job = 0;
  std::size_t variant = 0;  // Its index among the job's.
  std::string partition;
  std::string queue;
  std::map<std::string, std::string> flavors;
  bool borrowing = false;
  std::vector<Holding> holdings;  // With their resources spelled out.
  std::vector<Victim> victims;
};

// What a running job is charged of one resource in one flavor.
struct Charged {
  std::string flavor;
  std::string resource;
  Amount amount = 0;

  bool operator==(const Charged&) const = default;
};

struct Plan {
  std::vector<Start> starts;   // In order of admission.
  std::vector<JobId> drained;  // Running jobs of queues under HoldAndDrain.
};

enum class Reason {
  Ready,     // Nothing in the policy holds the job back.
  Quota,     // Too little quota is available.
  Room,      // The quota is there, but the nodes are busy.
  Topology,  // No required domain has the room.
  Flavor,    // No flavor of the queue suits the job.
  Held,      // What it needs is held for another job that has waited longer.
  Order,     // It stands behind the first job of a StrictFIFO queue.
  Stopped,   // The queue has a stopPolicy.
  NoQueue,   // No ClusterQueue takes it.
};

// Why one flavor does not serve.
struct Obstacle {
  std::string flavor;
  Reason reason = Reason::Quota;
  std::string message;
  bool permanent = false;
  std::string resource;  // For lack of quota: what is short, and by how much.
  Amount needed = 0;
  Amount available = 0;
};

struct Wait {
  Reason reason = Reason::Ready;
  std::string message;     // "needs 16 gres/gpu of a100, 4 available"
  bool permanent = false;  // The job cannot run until it, the policy or the hardware changes.
  std::vector<Obstacle> flavors;
};

// When and where a waiting job would start if running jobs used their whole time limits.
struct Forecast {
  JobId job = 0;
  Time time = 0;
  std::vector<NodeId> nodes;
  bool isOpenEnded = false;  // A hold since `time`, for jobs whose end is not known.
};

// One queue's or cohort's account of one resource in one flavor.
struct Usage {
  std::string flavor;
  std::string resource;
  bool listed = false;    // The member's own manifest has this pair.
  Amount configured = 0;  // Its nominalQuota in the policy,
  Amount nominal = 0;     // and what that comes to after Loans and quotaFollowsCapacity.
  Amount total = 0;       // With what the members below it lend.
  std::optional<Amount> borrowingLimit;
  std::optional<Amount> lendingLimit;
  Amount used = 0;
  Amount available = 0;
  Amount borrowed = 0;
  Amount lent = 0;  // Its part, pro rata, of what others borrow.
};

struct MemberReport {
  std::string name;
  std::string parent;
  bool isQueue = false;
  double weight = 1;
  double share = 0;  // Infinite for a borrower of weight 0.
  Count running = 0;
  Count pending = 0;
  std::vector<Usage> usage;
};

// "CohortQuota" and so on.
std::string_view codeOf(Reason reason);
std::string_view nameOf(Cause cause);

}  // namespace cohort
