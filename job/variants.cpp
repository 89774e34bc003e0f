#include "job/variants.hpp"

#include <algorithm>
#include <numeric>

namespace cohort {
namespace {

std::map<std::string, std::string> spelledOut(const std::map<std::string, std::string>& flavors,
                                              const Job& job) {
  const auto all = flavors.find("*");
  if (all == flavors.end()) return flavors;
  std::map<std::string, std::string> each;
  const auto cover = [&](const Resources& resources) {
    for (const auto& resource : resources) each.try_emplace(resource.first, all->second);
  };
  cover(job.variant().shape.perTask);
  cover(job.variant().shape.perNode);
  for (const Holding& holding : job.holdings) cover(holding.resources);
  return each;
}

// A range of nodes begins at its first whole number of segments. Slurm drops a --segment that is larger than
// the job, so such a job must not grow beyond it.
Shape shapeInSegments(Request request, Count segment) {
  const Count slurms = request.slurmTopology.segment;
  request.inNodeUnits = segment > 0 || slurms > 0;
  Shape shape = shapeOf(request);
  if (!request.inNodeUnits) return shape;
  const Count unit =
      std::lcm(std::max<Count>(segment, 1), shape.tasks < slurms ? 1 : std::max<Count>(slurms, 1));
  const Count whole = (shape.tasks + unit - 1) / unit * unit;
  if (whole > shape.tasks && whole <= request.maxNodes &&
      (request.nodeLimit == 0 || whole <= request.nodeLimit)) {
    request.minNodes = whole;
    shape = shapeOf(request);
  }
  if (shape.tasks < slurms) shape.maxTasks = std::min(shape.maxTasks, slurms);
  return shape;
}

}  // namespace

const TopologyRequest& JobDefaults::topologyIn(const std::string& queue) const {
  const auto own = queueTopology.find(queue);
  return own == queueTopology.end() ? topology : own->second;
}

Variant movedTo(const std::string& partition, Variant variant) {
  variant.queue = variant.partition = partition;
  return variant;
}

Variant variantIn(const std::string& partition) { return movedTo(partition, {}); }

Variant variantIn(const std::string& partition, Request request, std::int64_t nice, const JobNote& note,
                  const JobDefaults& defaults) {
  return variantIn(partition, partition, std::move(request), nice, note, defaults);
}

Variant variantIn(const std::string& partition, std::string_view queue, Request request, std::int64_t nice,
                  const JobNote& note, const JobDefaults& defaults) {
  Variant variant{.partition = partition, .queue = std::string(queue)};
  variant.topology = note.topology.value_or(defaults.topologyIn(variant.queue));
  request.slurmTopology.segment = note.slurmSegment;
  variant.slurmTopology = request.slurmTopology;
  variant.shape = shapeInSegments(std::move(request), variant.topology.segmentSize);
  variant.priority = note.priority - nice;
  return variant;
}

void applyNote(const JobNote& note, Job& job) {
  job.neverBorrows = note.neverBorrows;
  job.requeueable |= job.running && note.wasRequeueable;
  job.preemptions = note.preemptions;
  if (note.firstSubmitTime != 0) job.submitTime = note.firstSubmitTime;
  if (job.running) job.flavors = spelledOut(note.flavors, job);
}

}  // namespace cohort
