#include "job/variants.hpp"

namespace cohort {
namespace {

const TopologyRequest& defaultTopology(const Settings& settings, const std::string& queue) {
  const auto own = settings.queueTopology.find(queue);
  return own == settings.queueTopology.end() ? settings.defaultTopology : own->second;
}

std::map<std::string, std::string> spelledOut(const std::map<std::string, std::string>& flavors,
                                              const Job& job) {
  const auto all = flavors.find("*");
  if (all == flavors.end()) return flavors;
  std::map<std::string, std::string> each;
  const auto cover = [&](const Resources& resources) {
    for (const auto& resource : resources) each.try_emplace(resource.first, all->second);
  };
  cover(job.shape.perTask);
  cover(job.shape.perNode);
  for (const Holding& holding : job.holdings) cover(holding.resources);
  return each;
}

}  // namespace

void completeJob(Job& job, Request request, std::int64_t nice, const JobNote& note,
                 const Settings& settings) {
  job.topology = note.topology.value_or(defaultTopology(settings, job.partition));
  request.inNodeUnits = job.topology.segmentSize > 0;
  job.shape = shapeOf(request);
  job.priority = note.priority - nice;
  job.neverBorrows = note.neverBorrows;
  job.preemptions = note.preemptions;
  if (note.firstSubmitTime != 0) job.submitTime = note.firstSubmitTime;
  if (job.running) job.flavors = spelledOut(note.flavors, job);
}

}  // namespace cohort
