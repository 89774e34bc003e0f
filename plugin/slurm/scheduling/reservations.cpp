#include "plugin/slurm/scheduling/reservations.hpp"

#include <algorithm>

#include "plugin/slurm/cluster/devices.hpp"

namespace cohort::slurm {
namespace {

// Slurm's filter visits every node, and the planner compares CPUs and memory anyway.
bool asksMoreThanAmounts(const job_record_t& job) {
  const multi_core_data_t* layout = job.details->mc_ptr;
  const auto isSet = [](uint16_t count) { return count > 1 && count < NO_VAL16; };
  return job.details->pn_min_tmp_disk > 0 || job.details->pn_min_cpus > job.details->cpus_per_task ||
         (layout != nullptr && (isSet(layout->sockets_per_node) || isSet(layout->cores_per_socket) ||
                                isSet(layout->threads_per_core)));
}

void excludeOtherCores(const Slots& slots, bitstr_t* excluded, bitoff_t first) {
  for (int core = 0; core < node_record_table_ptr[slots.node]->tot_cores; ++core) {
    if (std::ranges::find(slots.cores, core) == slots.cores.end()) bit_set(excluded, first + core);
  }
}

}  // namespace

// Backfill's filter wants the memory of all of a node's CPUs, and the main scheduler only that of one.
bool keepSuitable(job_record_t& job, bitstr_t* nodes) {
  const Override memory(job.details->pn_min_memory, job.details->pn_min_memory & ~MEM_PER_CPU);
  return job_req_node_filter(&job, nodes, true) == SLURM_SUCCESS;
}

UsableNodes::UsableNodes(job_record_t& job, Time start, bool mayWait) : nodes_(bitmapOf({})), start_(start) {
  if (job.part_ptr->node_bitmap == nullptr) return;
  bit_or(nodes(), job.part_ptr->node_bitmap);
  if (job.details->exc_node_bitmap != nullptr) bit_and_not(nodes(), job.details->exc_node_bitmap);
  if (asksMoreThanAmounts(job)) {
    const Override features(job.details->feature_list_use, nullptr);
    keepSuitable(job, nodes());
  }

  withUnconsumedGres(job, nodes());

  bitstr_t* left = nullptr;
  bool overlap = false;
  const int status = job_test_resv(&job, &start_, mayWait, &left, &reserved_, &overlap, true);
  Bitmap unreserved(left);
  if (status != SLURM_SUCCESS || left == nullptr) unreserved = bitmapOf({});
  // Within its own reservation, a job does not wait for the nodes outside.
  lacksReservedNodes_ =
      status != SLURM_SUCCESS || (job.resv_name == nullptr && bit_super_set(nodes(), unreserved.get()) == 0);
  bit_and(nodes(), unreserved.get());
}

#if SLURM_SINCE(23, 11)

UsableNodes::~UsableNodes() { reservation_delete_resv_exc_parts(&reserved_); }
Reserved* UsableNodes::reserved() { return &reserved_; }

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

UsableNodes::~UsableNodes() { FREE_NULL_BITMAP(reserved_); }
Reserved* UsableNodes::reserved() { return reserved_; }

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

}  // namespace cohort::slurm
