// Asking cons_tres where a job would go.
#pragma once

#include <span>
#include <vector>

#include "plugin/slurm/scheduling/choice.hpp"

namespace cohort::slurm {

// One call of select_p_job_test, with the arguments that Slurm passed.
class Selection {
 public:
  enum class Purpose {
    Start,     // SELECT_MODE_RUN_NOW: the job starts if this succeeds.
    Backfill,  // SELECT_MODE_WILL_RUN, from the backfill scheduler.
    Estimate,  // SELECT_MODE_WILL_RUN, for sbatch --test-only.
  };

  virtual ~Selection() = default;

  virtual Purpose purpose() const = 0;
  virtual JobRecord job() const = 0;
  virtual Choice choice() const = 0;  // The one being tried.
  // Slurm asks for only some of the job's nodes now, for a count in its constraint.
  virtual bool isPartial() const = 0;
  // Slurm offers the nodes of the lowest Weight first, and then more and more.
  virtual bool offers(NodeId node) const = 0;

  // If these resources give the type of all their GPUs, tryOn() gives the job no GPU of another type.
  virtual void keepToGpuTypes(const Resources& planned) = 0;

  // Of a range of nodes, tryOn() seeks no more than so many. Returns how many it seeks.
  virtual Count seekAtMost(Count nodes) = 0;

  // Each of these may be called several times. The last call's outcome, with its bitmap, allocation and
  // start time, is what Slurm gets.

  // cons_tres, with Slurm's own arguments, except that it gets none of these nodes.
  virtual bool passThrough(std::span<const NodeId> withheld = {}) = 0;
  // cons_tres, on those of these nodes that Slurm offered, and with nobody to preempt. With `all`, the job
  // gets every one of the nodes if its request allows that many. `within` keeps cores and GPUs inside the
  // given slots on the nodes that it names, and fails if they do not suffice.
  virtual bool tryOn(std::span<const NodeId> nodes, bool all, std::span<const Slots> within = {}) = 0;
  // "Nodes busy", which is never taken as "can never run". Undoes an allocation that a try has made.
  virtual void refuse() = 0;
};

// These leave the job as it was, but for the devices that a try has chosen: so call them before any try.

// Lets `decide` make tries as for a start, on the nodes that the job may use and that have its features:
// first those of --prefer, and unless it returns true those of --constraint. The nodes may be completing a
// job.
bool rehearse(JobRecord job, const Choice& choice, const std::function<bool(Selection&)>& decide);
// Whether cons_tres could start the job on these nodes once those jobs have gone.
bool wouldFit(JobRecord job, const Choice& choice, std::span<const NodeId> nodes,
              std::span<const JobRecord> gone);
// What it would get at the least, and on how many nodes, if all that it may use were idle and in service.
struct Extent {
  Count nodes = 0;
  Resources resources;
};
std::optional<Extent> leastExtent(JobRecord job, const Choice& choice);

struct EarliestStart {
  Time time = 0;
  std::vector<NodeId> nodes;
};
// If running jobs use their whole time limits. Dear.
std::optional<EarliestStart> earliestStart(JobRecord job, const Choice& choice);

}  // namespace cohort::slurm
