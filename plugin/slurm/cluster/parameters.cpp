#include "plugin/slurm/cluster/parameters.hpp"

#include "plugin/slurm/internals.hpp"

namespace cohort::slurm {

std::string_view priorityParameters() {
  return slurm_conf.priority_params != nullptr ? slurm_conf.priority_params : "";
}

void setPriorityParameters(const std::string& text) {
  xfree(slurm_conf.priority_params);
  if (!text.empty()) slurm_conf.priority_params = xstrdup(text.c_str());
}

bool partitionsArePrivate() { return (slurm_conf.private_data & PRIVATE_DATA_PARTITIONS) != 0; }
bool usageIsPrivate() { return (slurm_conf.private_data & PRIVATE_DATA_USAGE) != 0; }

}  // namespace cohort::slurm
