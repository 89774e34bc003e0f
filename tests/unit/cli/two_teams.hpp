// A site in files: vision and speech own 8 GPUs each, on the nodes n1 and n2.
#pragma once

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "tests/unit/cli/run_scohort.hpp"
#include "tests/unit/conf/policies.hpp"
#include "tests/unit/topology/scratch.hpp"

namespace cohort {

class TwoTeams : public testing::Test {
 protected:
  static std::string owner(const std::string& name, int gpus, const std::string& more = "") {
    return manifest("ClusterQueue", name,
                    "cohortName: all, preemption: {reclaimWithinCohort: Any}, " +
                        quota(fmt::format("nominalQuota: {}", gpus)) + more);
  }

  static std::string loan(int gpus, const std::string& start, const std::string& end) {
    return fmt::format(
        "{{apiVersion: slurm-cohort/v1, kind: Loan, metadata: {{name: rush}}, spec: {{from: speech, to: "
        "vision, "
        "flavor: a100, resources: {{gres/gpu: {}}}, start: '{}', end: '{}'}}}}\n---\n",
        gpus, start, end);
  }

  // A job of 8 GPUs, which runs if it has a node.
  void addJob(int id, const std::string& partition, const std::string& node = "",
              const std::string& more = "") {
    jobs.push_back(fmt::format(
        R"({{"id": {}, "partition": "{}", "perTask": {{"gres/gpu": 8}}, "state": {}{}}})", id, partition,
        node.empty() ? R"("pending")"
                     : fmt::format(R"("running", "startTime": {}, "nodes": {{"{}": 1}})", id, node),
        more));
  }

  std::string file(const std::string& name, const std::string& text) {
    return scratch.write(name, text).string();
  }

  Printed attempt(const std::string& line) {
    constexpr const char* kNode =
        R"("features": ["a100"], "resources": {"cpu": 64, "memory": 515000, "gres/gpu": 8})";
    const std::string state = fmt::format(
        R"({{"now": 1000, "nodes": [{{"name": "n1", {0}}}, {{"name": "n2", "state": "{1}", {0}}}], "jobs": [{2}]{3}}})",
        kNode, secondNode, fmt::join(jobs, ","), moreState);
    return runScohort(line + " --policy " + file("p.yaml", policy) + " --state " + file("s.json", state));
  }

  std::string run(const std::string& line) { return attempt(line).text(); }

  std::string policy = a100() + owner("vision", 8) + owner("speech", 8);
  std::string secondNode = "up";
  std::vector<std::string> jobs;
  std::string moreState;
  Scratch scratch;
};

}  // namespace cohort
