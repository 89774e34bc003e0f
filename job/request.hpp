// Turns what a user asked of Slurm into the shape that the planner works with. The plugin fills a Request
// from slurmctld's job record and scohort from libslurm's, so that both see the same job.
#pragma once

#include <string>

#include "job/job.hpp"

namespace cohort {

// Zero or empty means that the user did not say.
struct Request {
  Count tasks = 0;
  Count minNodes = 0;
  Count maxNodes = 0;
  Count tasksPerNode = 0;
  Count socketsPerNode = 0;
  Count tasksPerGpu = 0;
  Amount cpusPerTask = 0;
  Amount minCpusPerNode = 0;
  Amount cpusPerGpu = 0;     // Or the partition's DefCpuPerGPU.
  Amount cpusPerThread = 1;  // CPUs charged for each one used: a core's threads under --threads-per-core=1.
  Amount memoryPerNode = 0;
  Amount memoryPerCpu = 0;
  Amount memoryPerGpu = 0;
  bool allMemory = false;  // --mem=0, which is also Slurm's default where memory is consumable.
  bool exclusive = false;
  bool overcommit = false;
  // As Slurm keeps them, such as "gres:gpu:a100:2,gres/shard=1".
  std::string tresPerJob;
  std::string tresPerNode;
  std::string tresPerSocket;
  std::string tresPerTask;
  bool inNodeUnits = false;  // Make each task a node's worth, as segments need.
};

Shape shapeOf(const Request& request);

// A typed GRES counts under both names: "gres:gpu:a100:2" is 2 of gres/gpu and 2 of gres/gpu:a100.
Resources parseGres(std::string_view tres);

}  // namespace cohort
