// Asking cons_tres where a job would go.
#pragma once

#include <span>
#include <vector>

#include "plugin/slurm/job.hpp"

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
  virtual std::string_view partition() const = 0;  // The one being tried.
  virtual bool offers(NodeId node) const = 0;
  // Slurm asks for only some of the job's nodes now, for a count in its constraint.
  virtual bool isPartial() const = 0;
  // Slurm offers only the nodes of the job's --prefer now.
  virtual bool triesPreference() const = 0;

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

// Whether cons_tres could start the job on these nodes, in that partition, once those jobs have gone, and
// its accounting limits allow it. It forgets the devices that a try has chosen, so call it before any try.
bool wouldFit(JobRecord job, std::string_view partition, std::span<const NodeId> nodes,
              std::span<const JobRecord> gone);

}  // namespace cohort::slurm
