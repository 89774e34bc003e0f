#include "plugin/slurm/records.hpp"

#include <sstream>

namespace cohort::slurm {

std::vector<int> bitsOf(bitstr_t* bitmap) {
  std::vector<int> bits;
  const bitoff_t first = bitmap != nullptr ? bit_ffs(bitmap) : -1;
  if (first < 0) return bits;
  for (bitoff_t bit = first, last = bit_fls(bitmap); bit <= last; ++bit) {
    if (bit_test(bitmap, bit)) bits.push_back(static_cast<int>(bit));
  }
  return bits;
}

NodeSet nodeSetOf(bitstr_t* bitmap) {
  NodeSet nodes(node_record_count);
  for (const NodeId node : bitsOf(bitmap)) {
    if (node < node_record_count) nodes[node] = true;
  }
  return nodes;
}

Bitmap bitmapOf(std::span<const NodeId> nodes) {
  Bitmap bitmap(bit_alloc(node_record_count));
  for (const NodeId node : nodes) {
    if (node >= 0 && node < node_record_count) bit_set(bitmap.get(), node);
  }
  return bitmap;
}

Bitmap bitmapOfHostlist(char* hostlist) {
  bitstr_t* bitmap = nullptr;
  if (hostlist == nullptr) return bitmapOf({});
#if SLURM_SINCE(24, 11)
  node_name2bitmap(hostlist, true, &bitmap, nullptr);
#else
  node_name2bitmap(hostlist, true, &bitmap);
#endif
  return Bitmap(bitmap);
}

std::vector<part_record_t*> partitionsOf(const job_record_t& job) {
  std::vector<part_record_t*> partitions;
  if (IS_JOB_PENDING((&job)) && !isBeingTried(job)) {
    for (auto* partition : Items<part_record_t>(job.part_ptr_list)) partitions.push_back(partition);
  } else if (IS_JOB_PENDING((&job)) && job.part_ptr_list != nullptr) {
    std::istringstream names(stringOf(job.partition));
    for (std::string name; std::getline(names, name, ',');) {
      if (part_record_t* partition = find_part_record(name.data())) partitions.push_back(partition);
    }
  }
  if (partitions.empty() && job.part_ptr != nullptr) partitions.push_back(job.part_ptr);
  return partitions;
}

}  // namespace cohort::slurm
