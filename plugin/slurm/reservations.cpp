#include "plugin/slurm/reservations.hpp"

#include <algorithm>

namespace cohort::slurm {
namespace {

void excludeOtherCores(const Slots& slots, bitstr_t* excluded, bitoff_t first) {
  for (int core = 0; core < node_record_table_ptr[slots.node]->tot_cores; ++core) {
    if (std::ranges::find(slots.cores, core) == slots.cores.end()) bit_set(excluded, first + core);
  }
}

// A job may name several reservations, or none, which is one null.
std::vector<slurmctld_resv_t*> reservationsOf(const job_record_t& job) {
  std::vector<slurmctld_resv_t*> reservations;
  SlurmList named = isBeingTried(job) ? nullptr : job.resv_list;
  for (auto* reservation : Items<slurmctld_resv_t>(named)) reservations.push_back(reservation);
  if (reservations.empty()) reservations.push_back(job.resv_ptr);
  return reservations;
}

}  // namespace

Unreserved::Unreserved(job_record_t& job, Time start) {
  const Override reservation(job.resv_ptr);
  const Override id(job.resv_id, job.resv_ptr != nullptr ? job.resv_ptr->resv_id : job.resv_id);
  time_t when = start;
  bitstr_t* nodes = nullptr;
  bool overlap = false;
  const int status = job_test_resv(&job, &when, false, &nodes, &reserved_, &overlap, true);
  nodes_.reset(nodes);
  if (status != SLURM_SUCCESS || nodes == nullptr || job.part_ptr->node_bitmap == nullptr) {
    nodes_ = bitmapOf({});
  } else {
    bit_and(nodes, job.part_ptr->node_bitmap);
  }
}

#if SLURM_SINCE(23, 11)

Unreserved::~Unreserved() { reservation_delete_resv_exc_parts(&reserved_); }
Reserved* Unreserved::reserved() { return &reserved_; }

Confinement::Confinement(Reserved* already, std::span<const Slots> slots) : reserved_(already) {
  if (slots.empty()) return;
  if (already != nullptr) copy_ = *already;
  coresByNode_.resize(node_record_count);
  if (copy_.exc_cores != nullptr) std::copy_n(copy_.exc_cores, node_record_count, coresByNode_.begin());
  for (const Slots& allowed : slots) {
    bitstr_t*& cores = coresByNode_[allowed.node];
    bitmaps_.emplace_back(cores != nullptr ? bit_copy(cores)
                                           : bit_alloc(node_record_table_ptr[allowed.node]->tot_cores));
    cores = bitmaps_.back().get();
    excludeOtherCores(allowed, cores, 0);
  }
  copy_.exc_cores = coresByNode_.data();
  reserved_ = &copy_;
}

#else

Unreserved::~Unreserved() { FREE_NULL_BITMAP(reserved_); }
Reserved* Unreserved::reserved() { return reserved_; }

// One bitmap has the cores of the whole cluster.
Confinement::Confinement(Reserved* already, std::span<const Slots> slots) : reserved_(already) {
  if (slots.empty()) return;
  bitmaps_.emplace_back(bit_alloc(cr_get_coremap_offset(node_record_count)));
  reserved_ = bitmaps_.back().get();
  if (already != nullptr && bit_size(already) == bit_size(reserved_)) bit_or(reserved_, already);
  for (const Slots& allowed : slots)
    excludeOtherCores(allowed, reserved_, cr_get_coremap_offset(allowed.node));
}

#endif

NodeSet JobRecord::allowedNodes(Time now) const {
  job_record_t& job = recordOf(*this);
  const Bitmap allowed = bitmapOf({});
  for (part_record_t* partition : partitionsOf(job)) {
    for (slurmctld_resv_t* reservation : reservationsOf(job)) {
      const Override inPartition(job.part_ptr, partition);
      const Override inReservation(job.resv_ptr, reservation);
      bit_or(allowed.get(), Unreserved(job, now).nodes());
    }
  }
  // Not exc_node_bitmap, which backfill adds to while it starts a job.
  if (job.details->exc_nodes != nullptr)
    bit_and_not(allowed.get(), bitmapOfHostlist(job.details->exc_nodes).get());
  return nodeSetOf(allowed.get());
}

}  // namespace cohort::slurm
