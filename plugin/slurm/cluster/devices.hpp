// A node's generic resources, as Slurm's GRES records describe them.
#pragma once

#include "plugin/slurm/records.hpp"

namespace cohort::slurm {

inline gres_node_state_t& onNode(const gres_state_t* gres) {
  return *static_cast<gres_node_state_t*>(gres->gres_data);
}
inline gres_job_state_t& ofJob(const gres_state_t* gres) {
  return *static_cast<gres_job_state_t*>(gres->gres_data);
}

inline bool isGpu(const gres_state_t* gres) { return viewOf(gres->gres_name) == "gpu"; }

inline bool asksForAny(const gres_job_state_t& asked) {
  return (asked.gres_per_job | asked.gres_per_node | asked.gres_per_socket | asked.gres_per_task) != 0;
}

// A GRES with no_consume is like a feature: it narrows a job's nodes, and takes neither room nor quota.
bool isUnconsumed(const gres_state_t* gres);
// Leaves the nodes that have all such GRES that the job asks for.
void withUnconsumedGres(const job_record_t& job, bitstr_t* nodes);

// Adds to "gres/NAME" and, if there is a type, to "gres/NAME:TYPE".
void addGres(Resources& resources, const gres_state_t* gres, const char* type, std::uint64_t count);
// Adds all that the node has of it.
void addWholeGres(Resources& resources, const gres_state_t* gres);

// Its CPUs, memory and GRES, as far as jobs may have them.
Resources resourcesOf(const node_record_t& node);

// The type of one device, or null.
const char* typeOfDevice(const gres_node_state_t& state, int device);

// Until the end of the scope, cons_tres sees the node's GPUs outside `slots` as allocated.
class HiddenGpus {
 public:
  explicit HiddenGpus(std::span<const Slots> slots);
  HiddenGpus(const HiddenGpus&) = delete;
  HiddenGpus& operator=(const HiddenGpus&) = delete;
  ~HiddenGpus();

 private:
  std::vector<std::pair<gres_node_state_t*, int>> hidden_;
};

}  // namespace cohort::slurm
