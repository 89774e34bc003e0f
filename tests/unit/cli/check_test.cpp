// scohort check on parts of a policy, and against a state file.
#include <gmock/gmock.h>

#include "tests/unit/cli/run_scohort.hpp"
#include "tests/unit/conf/policies.hpp"
#include "tests/unit/topology/scratch.hpp"

namespace cohort {
namespace {

class Check : public testing::Test {
 protected:
  Check() {
    std::filesystem::create_directory(site.path() / "cohort.d");
    site.write("cohort.yaml", a100() + lab("vision"));
  }

  static std::string lab(const std::string& name) {
    return manifest("ClusterQueue", name, quota("nominalQuota: 8"));
  }
  static Printed check(const std::string& file, const std::string& options = "--offline") {
    return runScohort("check " + file + " " + options);
  }

  Scratch site;
};

TEST_F(Check, TakesAFileOfCohortDTogetherWithTheRest) {
  EXPECT_THAT(check(site.write("cohort.d/lab.yaml", lab("speech"))).text(), testing::HasSubstr("2 queues"));
  EXPECT_THAT(check(site.write("cohort.d/lab.yaml", lab("vision"))).text(),
              testing::ContainsRegex("failed: .*lab.yaml:1: ClusterQueue 'vision' is already defined at"));
}

TEST_F(Check, PutsADraftInPlaceOfTheFileOfItsName) {
  site.write("cohort.d/lab.yaml", lab("speech"));
  const Scratch home;
  const std::string with = "--offline --with=" + site.path().string();
  EXPECT_THAT(check(home.write("lab.yaml", lab("speech")), with).text(), testing::HasSubstr("2 queues"));
  EXPECT_THAT(check(home.write("new.yaml", lab("robots")), with).text(), testing::HasSubstr("3 queues"));
}

TEST_F(Check, ComparesAPolicyWithAStateFile) {
  const std::string state = site.write("s.json", R"({"accountParents": {"physics": "root"},
    "nodes": [{"name": "n1", "features": ["a100"], "resources": {"gres/gpu": 4}}]})");
  const Printed checked = check(site.path(), "--state=" + state);
  EXPECT_EQ(checked.status, 0);
  EXPECT_THAT(checked.errors, testing::HasSubstr("add up to 8, but its nodes have 4"));
  site.write("cohort.d/rules.yaml", settingsOf("queues: [{name: vision, match: {accounts: phisics}}]"));
  EXPECT_THAT(check(site.path(), "--state=" + state).text(),
              testing::ContainsRegex("failed: .*rules.yaml:2: there is no account named 'phisics'"));
}

}  // namespace
}  // namespace cohort
