// What slurmctld knows from the accounting database, as plain data.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>

namespace cohort {

// The maps are empty without a database.
struct Accounting {
  struct Qos {
    std::string grpTres;  // Such as "cpu=64,gres/gpu=8".
    std::set<std::string> preempts;
    std::string preemptMode;  // The one in force for its jobs, as slurm.conf spells it.
    std::int64_t priority = 0;
  };

  // AccountingStorageEnforce. Without the first two, anyone may name any.
  bool enforcesAccounts = true;
  bool enforcesQos = true;
  bool enforcesLimits = true;
  std::string cluster;
  std::map<std::string, std::string> accountParents;  // Of every account but root.
  std::map<std::string, Qos> qos;
  std::map<std::string, std::string> grpTresOfAccount;
  std::map<std::string, std::set<std::string>> qosOfAccount;  // Those that it or one of its users has.
  std::map<std::string, std::set<std::string>> qosAllowedIn;  // By partition, if it has AllowQos or DenyQos.
};

}  // namespace cohort
