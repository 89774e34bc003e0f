// The nodes and cores that a job may use, in the forms that cons_tres takes.
#pragma once

#include "plugin/slurm/records.hpp"

namespace cohort::slurm {

// What reservations leave a job that starts at this time, in its current partition.
class Unreserved {
 public:
  Unreserved(job_record_t& job, Time start);
  Unreserved(const Unreserved&) = delete;
  Unreserved& operator=(const Unreserved&) = delete;
  ~Unreserved();

  bitstr_t* nodes() const { return nodes_.get(); }
  Reserved* reserved();

 private:
  Bitmap nodes_;
#if SLURM_SINCE(23, 11)
  Reserved reserved_{};
#else
  Reserved* reserved_ = nullptr;
#endif
};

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
