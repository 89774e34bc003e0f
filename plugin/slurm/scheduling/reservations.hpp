// The nodes and cores that a job may use, in the forms that cons_tres takes.
#pragma once

#include "plugin/slurm/records.hpp"

namespace cohort::slurm {

// Leaves the nodes that have the job's features and its least needs. Returns false if none can.
bool keepSuitable(job_record_t& job, bitstr_t* nodes);

// The nodes of the job's current partition that suit it, whatever their features, and that neither --exclude
// nor a reservation keeps from it if it starts at this time.
class UsableNodes {
 public:
  // With `mayWait`, the start is put off until reservations of all its nodes are over.
  UsableNodes(job_record_t& job, Time start, bool mayWait = false);
  UsableNodes(const UsableNodes&) = delete;
  UsableNodes& operator=(const UsableNodes&) = delete;
  ~UsableNodes();

  bitstr_t* nodes() const { return nodes_.get(); }
  Time start() const { return start_; }
  Reserved* reserved();
  bool lacksReservedNodes() const { return lacksReservedNodes_; }

 private:
  Bitmap nodes_;
  time_t start_;
  bool lacksReservedNodes_ = false;
#if SLURM_SINCE(23, 11)
  Reserved reserved_{};
#else
  Reserved* reserved_ = nullptr;
#endif
};

// Leaves those that neither ExclusiveUser nor MCS keeps from the job now.
inline void keepShared(job_record_t& job, bitstr_t* nodes) {
  filter_by_node_owner(&job, nodes);
  filter_by_node_mcs(&job, slurm_mcs_get_select(&job), nodes);
}

// What is reserved already, and on the nodes of `slots` every other core too.
class Confinement {
 public:
  Confinement(Reserved* already, std::span<const Slots> slots);

  Reserved* reserved() { return reserved_; }

 private:
  Reserved* reserved_;
  std::vector<Bitmap> bitmaps_;
#if SLURM_SINCE(23, 11)
  Reserved copy_{};
  std::vector<bitstr_t*> coresByNode_;
#endif
};

}  // namespace cohort::slurm
