// squeue's options for choosing jobs.
#pragma once

#include "cli/command.hpp"
#include "cli/jobs/job_info.hpp"

namespace cohort {

// A list that is empty lets every job pass.
struct JobFilter {
  std::vector<std::string> partitions;
  std::vector<std::string> users;
  std::vector<std::string> accounts;
  std::vector<std::string> jobs;
  bool me = false;

  void declare(Options& options);
  // Whether anything but the partition is asked for.
  bool looksAtJobs() const { return me || !users.empty() || !accounts.empty() || !jobs.empty(); }
  // Whether the list has a name that -p asks for.
  bool passesPartition(std::string_view partitionsOrQueues) const;
  // By all but the partition.
  bool passes(const JobInfo& job) const;
};

}  // namespace cohort
