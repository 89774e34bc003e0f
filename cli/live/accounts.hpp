// What slurmctld knows of the accounting database.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/resources.hpp"

namespace cohort::live {

// Each account's parent. Under PrivateData=usage, users see only the accounts that they coordinate.
std::map<std::string, std::string> loadAccountParents();

struct Qos {
  std::string grpTres;  // Such as "cpu=64,gres/gpu=8".
  std::int64_t priority = 0;
  unsigned flags = 0;
  std::optional<Time> exemptTime;
  std::vector<std::string> preempts;
};

std::map<std::string, Qos, std::less<>> loadQos();

}  // namespace cohort::live
