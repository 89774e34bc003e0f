#include "cli/live/terms.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace cohort::live {
namespace {

constexpr std::string_view kByQos = "preempt/qos";
constexpr std::string_view kByPartition = "preempt/partition_prio";

// What PrivateData hides restricts nothing.
template <typename Map>
const typename Map::mapped_type& entryOf(const Map& map, const std::string& name) {
  static const typename Map::mapped_type none;
  const auto found = map.find(name);
  return found != map.end() ? found->second : none;
}

// Slurm ignores what is denied if anything is allowed.
bool admits(const Admission& admission, const std::vector<std::string>& names) {
  const auto lists = [&](const std::vector<std::string>& list) {
    return std::ranges::find_first_of(list, names) != list.end();
  };
  return admission.allowed.empty() ? !lists(admission.denied) : lists(admission.allowed);
}

// From 23.02 an account stands for those beneath it too.
std::vector<std::string> lineageOf(const std::string& account,
                                   [[maybe_unused]] const std::map<std::string, std::string>& parents) {
  std::vector<std::string> lineage{lowercase(account)};
#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(23, 2, 0)
  while (parents.contains(lineage.back()) && lineage.size() <= parents.size()) {
    lineage.push_back(parents.at(lineage.back()));
  }
#endif
  return lineage;
}

// For a job without a time limit, Slurm reports the MaxTime of the partition that it has tried last.
bool seemsUnset(const slurm_job_info_t& job, Time limit, const PartitionRules& rules,
                const ClusterView& cluster) {
  if (limit <= rules.maxTime && limit != kNever) return false;
  const std::vector<std::string> partitions = listOf(job.partition);
  return partitions.size() > 1 && std::ranges::any_of(partitions, [&](const std::string& name) {
           const PartitionRules& other = entryOf(cluster.rules, name);
           return other.maxTime == limit && other.defaultTime == limit;
         });
}

bool isWithinLimits(const Request& request, const Variant& variant, const PartitionRules& rules,
                    const Qos& qos) {
  const auto isLifted = [&](unsigned flag) { return (qos.flags & flag) != 0; };
  const Count mostNodes = std::max(request.minNodes, request.maxNodes);
  return (variant.timeLimit <= rules.maxTime || isLifted(QOS_FLAG_PART_TIME_LIMIT)) &&
         (request.minNodes >= rules.minNodes || isLifted(QOS_FLAG_PART_MIN_NODE)) &&
         (rules.maxNodes == 0 || mostNodes <= rules.maxNodes || isLifted(QOS_FLAG_PART_MAX_NODE));
}

}  // namespace

bool isOpen(const slurm_job_info_t& job, const Request& request, const Variant& variant,
            const ClusterView& cluster, const std::map<std::string, std::string>& accountParents) {
  const PartitionRules& rules = entryOf(cluster.rules, variant.partition);
  const auto partition = std::ranges::find(cluster.partitions, variant.partition, &Partition::name);
  if (partition != cluster.partitions.end() && !partition->up) return false;
  if (rules.needsReservation && variant.reservation.empty()) return false;
  return isWithinLimits(request, variant, rules, entryOf(cluster.qos, variant.qos)) &&
         (variant.qos.empty() || admits(rules.qosAdmission, {variant.qos})) &&
         admits(rules.accountAdmission, lineageOf(textOf(job.account), accountParents));
}

Time timeLimitOf(const slurm_job_info_t& job, std::uint32_t minutes, const Variant& variant,
                 const ClusterView& cluster, Time now) {
  const PartitionRules& rules = entryOf(cluster.rules, variant.partition);
  Time limit = minutes == NO_VAL ? rules.defaultTime : secondsIn(minutes);
  if (seemsUnset(job, limit, rules, cluster)) limit = rules.defaultTime;
  if (job.deadline != 0 && job.deadline != NO_VAL) {
    limit = std::min(limit, std::max<Time>((job.deadline - now) / 60, 1) * 60);
  }
  return limit;
}

Time exemptTimeOf(const Variant& variant, const ClusterView& cluster) {
  const Qos* first = &entryOf(cluster.qos, entryOf(cluster.rules, variant.partition).qos);
  const Qos* second = &entryOf(cluster.qos, variant.qos);
  if ((second->flags & QOS_FLAG_OVER_PART_QOS) != 0) std::swap(first, second);
  return first->exemptTime.value_or(second->exemptTime.value_or(cluster.exemptTime));
}

// Slurm gives a job no preemptable time if its PreemptMode is OFF.
std::string preemptClassOf(const slurm_job_info_t& job, const Variant& variant, const Settings& settings) {
  if (!variant.queue.empty() || job.preemptable_time == 0) return "";
  if (settings.otherPreemptType == kByQos) return variant.qos;
  return settings.otherPreemptType == kByPartition ? variant.partition : "";
}

std::vector<std::string> preemptableClassesOf(const Variant& variant, const ClusterView& cluster,
                                              const Settings& settings) {
  if (settings.otherPreemptType == kByQos) return entryOf(cluster.qos, variant.qos).preempts;
  std::vector<std::string> classes;
  const auto own = std::ranges::find(cluster.partitions, variant.partition, &Partition::name);
  if (settings.otherPreemptType != kByPartition || own == cluster.partitions.end()) return classes;
  for (const Partition& other : cluster.partitions) {
    if (other.priorityTier < own->priorityTier && other.preemptMode != "OFF") classes.push_back(other.name);
  }
  return classes;
}

}  // namespace cohort::live
