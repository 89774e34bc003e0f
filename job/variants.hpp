// The step from a Slurm job to the planner's, which the plugin and scohort share. Where no queue is given, it
// is the one named like the partition; core/teams/queue_chooser.hpp knows the other rules.
#pragma once

#include "job/note.hpp"
#include "job/request.hpp"

namespace cohort {

// What the Settings decide about jobs that do not say otherwise.
struct JobDefaults {
  TopologyRequest topology{.mode = Mode::Preferred, .level = "node", .implicit = true};
  std::map<std::string, TopologyRequest> queueTopology;  // A queue's own.

  const TopologyRequest& topologyIn(const std::string& queue) const;
};

// Has the partition and its queue, and nothing else yet.
Variant variantIn(const std::string& partition);

// The same in another partition, and so in that one's queue.
Variant movedTo(const std::string& partition, Variant variant);

// Also has the shape, the topology request and the priority. The note stands for the QOS's priority, the
// job's options, --switches and --segment.
Variant variantIn(const std::string& partition, Request request, std::int64_t nice, const JobNote& note,
                  const JobDefaults& defaults);
Variant variantIn(const std::string& partition, std::string_view queue, Request request, std::int64_t nice,
                  const JobNote& note, const JobDefaults& defaults);

// Adds the job's flavors and protection, and what earlier preemptions have left. A running job has its
// variant and its holdings already.
void applyNote(const JobNote& note, Job& job);

}  // namespace cohort
