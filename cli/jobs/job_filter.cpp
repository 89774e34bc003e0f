#include "cli/jobs/job_filter.hpp"

#include <unistd.h>

#include <algorithm>

#include "base/text.hpp"
#include "cli/output/words.hpp"

namespace cohort {
namespace {

template <typename Matches>
bool allows(const std::vector<std::string>& list, Matches matches) {
  return list.empty() || std::ranges::any_of(list, matches);
}

}  // namespace

void JobFilter::declare(Options& options) {
  options.list("-p,--partition", "LIST", partitions, "Only these partitions or queues");
  options.list("-u,--user", "LIST", users, "Only for jobs of these users");
  options.flag("--me", me, "Only for your own jobs");
  options.list("-A,--account", "LIST", accounts, "Only for jobs of these accounts");
  options.list("-j,--jobs", "LIST", jobs, "Only for these jobs");
}

bool JobFilter::passesPartition(std::string_view partitionsOrQueues) const {
  return allows(partitions, [&](const std::string& name) { return isInList(partitionsOrQueues, name); });
}

bool JobFilter::passes(const JobInfo& job) const {
  const auto isUser = [&](const std::string& user) {
    return user == job.user || (job.uid && user == std::to_string(*job.uid));
  };
  return (!me || isUser(userName(getuid()))) && allows(users, isUser) &&
         allows(accounts,
                [&](const std::string& account) { return lowercase(account) == lowercase(job.account); }) &&
         allows(jobs, [&](const std::string& name) { return job.isNamed(name); });
}

}  // namespace cohort
