// Turns what a user asked of Slurm into the shape that the planner works with. The plugin fills a Request
// from slurmctld's job record and scohort from libslurm's, so that both see the same job.
#pragma once

#include <memory>
#include <set>
#include <string_view>

#include "job/job.hpp"

namespace cohort {

// What a partition's nodes are like.
struct Hardware {
  Count coreThreads = 0;  // The fewest that a core has.
  Count sockets = 0;      // The most that a node has.
  std::set<Resources> kinds;

  void add(const Resources& node, Count nodeSockets, Count nodeThreads);
};

// A job's request in one partition, with that partition's defaults. Zero or empty means that nobody said.
struct Request {
  Count tasks = 0;
  Count minNodes = 0;
  Count maxNodes = 0;
  Count nodeLimit = 0;  // That of the partition or the accounting.
  bool usesFewestNodes = false;
  Count countedNodes = 0;  // See nodesCountedIn().
  Count tasksPerNode = 0;
  Count socketsPerNode = 0;
  Count tasksPerSocket = 0;
  Count tasksPerCore = 0;
  Count threadsPerCore = 0;
  Count tasksPerGpu = 0;
  Amount cpusPerTask = 0;
  Amount minCpusPerNode = 0;
  Amount maxCpusPerNode = 0;
  Amount cpusPerGpu = 0;
  Amount memoryPerNode = 0;
  Amount memoryPerCpu = 0;
  Amount memoryPerGpu = 0;
  bool allMemory = false;  // --mem=0, which is also Slurm's default where memory is consumable.
  bool exclusive = false;
  bool overcommit = false;
  // One GRES may be in several of these, which then name the same devices.
  Resources gresPerJob;
  Resources gresPerNode;
  Resources gresPerSocket;
  Resources gresPerTask;
  bool inNodeUnits = false;     // Make each task a node's worth, as segments need.
  SlurmTopology slurmTopology;  // Its `segment` comes from the job's note.

  bool oneTaskPerCore = false;  // CR_ONE_TASK_PER_CORE.
  std::shared_ptr<const Hardware> hardware;
};

Shape shapeOf(const Request& request);

// Otherwise Request::hardware may be left null.
bool dependsOnHardware(const Request& request);

// The nodes that a constraint's counts add up to: 3 for "[a*2&b*1]".
Count nodesCountedIn(std::string_view constraint);

}  // namespace cohort
