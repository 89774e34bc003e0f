// Where users may submit, whether or not they have any job.
#pragma once

#include <set>
#include <string>
#include <vector>

namespace cohort::live {

struct Way {
  std::string partition;
  std::string account;
  std::string qos;
  auto operator<=>(const Way&) const = default;
};

// By the associations, and by what the partitions allow and deny. An empty list of names stands for all.
std::set<Way> waysToSubmit(const std::vector<std::string>& users, const std::vector<std::string>& accounts);

}  // namespace cohort::live
