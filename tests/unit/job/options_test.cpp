#include "job/options.hpp"

#include <gtest/gtest.h>

namespace cohort {
namespace {

JobOptions read(std::vector<std::string> options) {
  std::vector<const char*> env{"SPANK_OTHER=1"};
  for (std::string& option : options) env.push_back(option.insert(0, "_SLURM_SPANK_OPTION_cohort_").c_str());
  return readJobOptions(env);
}

TEST(JobOptions, ReadsWhatSlurmPassesOn) {
  EXPECT_EQ(read({}).topology, std::nullopt);
  EXPECT_TRUE(read({"no_borrow=(null)"}).neverBorrows);
  EXPECT_EQ(read({"topology_required=rack"}).topology, (TopologyRequest{Mode::Required, "rack", 0, ""}));
  EXPECT_EQ(read({"topology_segment=4"}).topology, (TopologyRequest{Mode::Unconstrained, "", 4, "level0"}));
  EXPECT_EQ(
      read({"topology_preferred=block", "topology_required=(null)", "topology_segment=2@rack"}).topology,
      (TopologyRequest{Mode::Preferred, "block", 2, "rack"}));
}

TEST(JobOptions, ReadsNestedSegments) {
  EXPECT_EQ(read({"topology_segment=8@block,4@rack,2"}).topology,
            (TopologyRequest{Mode::Unconstrained, "", 8, "block", {{4, "rack"}, {2, "level0"}}}));
  for (const std::string layers : {"4@rack,8@block", "8,4@rack", "8@block,", "8@a,4@b,2@c,1@d"}) {
    EXPECT_TRUE(read({"topology_segment=" + layers}).error.starts_with("--topology-segment")) << layers;
  }
}

TEST(JobOptions, RefusesWrongSyntax) {
  for (const std::string segment : {"0", "-1", "two", "2@", "@rack", "2x", "2@a b", "99999999999999999999"}) {
    const JobOptions options = read({"topology_segment=" + segment});
    EXPECT_TRUE(options.error.starts_with("--topology-segment takes") && !options.topology) << segment;
  }
  EXPECT_NE(read({"topology_required=rack priority=9"}).error, "");
  EXPECT_NE(read({"topology_required=rack", "topology_preferred=node"}).error, "");
}

}  // namespace
}  // namespace cohort
