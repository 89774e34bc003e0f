// The runs of a period, compactly: a year has millions, and few that differ in more than their times.
#pragma once

#include <unordered_map>

#include "cli/trace/sacct_row.hpp"
#include "core/state.hpp"

namespace cohort {

// Whose a run was.
struct RunOwner {
  std::string partition;
  std::string account;
  std::string qos;
  std::string user;
  std::string queue;  // If its note tells.
};

// What a run held.
struct RunAllocation {
  Resources totals;
  std::map<std::string, std::string> flavors;  // If its note tells.
  std::map<NodeId, Count> nodes;               // How many of each of the models, as far as they are known.
};

struct PastRun {
  Time queued = 0;
  Time start = 0;
  Time end = 0;  // kNever while it runs.
  std::uint32_t owner = 0;
  std::uint32_t allocation = 0;
  std::size_t id = 0;  // A hash.
  bool preempted = false;
};

class PastRuns {
 public:
  // The state's running jobs stand in for notes, which reach the database only when a run ends.
  explicit PastRuns(const State& state);

  // Throws InputError unless the table has what add() needs.
  static void requireColumns(const SacctRow& header);
  // Skips a run that started before `notBefore`.
  void add(const SacctRow& row, Time notBefore = 0);
  // By start, and without the repeats of overlapping exports.
  void sort();

  const std::vector<PastRun>& runs() const { return runs_; }
  const std::vector<RunOwner>& owners() const { return owners_; }
  const std::vector<RunAllocation>& allocations() const { return allocations_; }
  // One node for all that have the same features and kinds of resources.
  const std::vector<Node>& models() const { return models_; }

 private:
  using Indices = std::unordered_map<std::string, std::uint32_t>;

  std::uint32_t ownerOf(const SacctRow& row, const std::string& queue);
  std::uint32_t allocationOf(const SacctRow& row, const std::map<std::string, std::string>& flavors,
                             const Job* running);
  std::uint32_t mixOf(const SacctRow& row);

  std::vector<Node> models_;
  std::unordered_map<std::string, NodeId> modelOfNode_;
  std::unordered_map<JobId, const Job*> running_;
  std::vector<std::map<NodeId, Count>> mixes_;
  std::map<std::map<NodeId, Count>, std::uint32_t> mixIndices_;
  Indices mixOfList_;
  Indices ownerIndices_;
  Indices allocationIndices_;
  std::vector<RunOwner> owners_;
  std::vector<RunAllocation> allocations_;
  std::vector<PastRun> runs_;
  std::string key_;
};

}  // namespace cohort
