// slurmctld's PriorityParameters. It reads them only to answer a request for its configuration, under the
// read lock on jobs, so the write lock on jobs is enough to change them.
#pragma once

#include <string>
#include <string_view>

namespace cohort::slurm {

// Valid until they are changed, or slurm.conf is read again.
std::string_view priorityParameters();
void setPriorityParameters(const std::string& text);

// What PrivateData keeps from ordinary users.
bool partitionsArePrivate();
bool usageIsPrivate();

}  // namespace cohort::slurm
