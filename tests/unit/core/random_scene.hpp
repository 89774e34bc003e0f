// Seeded random clusters, in which jobs come and go.
#pragma once

#include <random>

#include "tests/unit/core/scene.hpp"

namespace cohort {

struct Features {
  std::vector<VictimOrder> orders;  // With none, nobody preempts.
  bool timeLimits = false;
  bool oddShapes = false;
  bool cpuQuotas = false;
  bool guests = false;  // Jobs without GPUs.
  bool teams = false;   // Histories, users who take turns, loans, maxBorrowTime and quotaFollowsCapacity.
  bool userPreemption = false;
  bool ownedNodes = false;  // guaranteeLevel: node, with quotas of whole nodes that add up to the hardware.
  bool crowded = false;     // The clock stands still, and so many other jobs run that a round takes time.
};

class RandomScene : public Scene {
 public:
  static constexpr Time kSampleTime = 300;

  RandomScene(unsigned seed, Features features);

  // Time passes, some jobs end and some arrive. For teams, it is one sampling interval.
  void step();
  int steps() const { return steps_; }
  const Policy& parsed() const { return parsed_; }

 private:
  int upTo(int most) { return static_cast<int>(random_() % (most + 1)); }
  const char* oneOf(std::initializer_list<const char*> texts) {
    return texts.begin()[random_() % texts.size()];
  }
  std::string quota();
  std::string queueSpec();
  void addOwners();
  void vary(Policy& policy);
  void addTeams(Policy& policy);
  void submitAny();
  void makeOdd(Job& job);

  std::mt19937 random_;
  Features features_;
  Policy parsed_;
  int steps_ = 0;
};

// Calls `check` after each step. COHORT_SEEDS in the environment asks for more scenes than that.
void forRandomScenes(unsigned seeds, const Features& features,
                     const std::function<void(RandomScene&)>& check);

}  // namespace cohort
