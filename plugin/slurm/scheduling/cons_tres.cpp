#include "plugin/slurm/scheduling/cons_tres.hpp"

#include <algorithm>
#include <set>

#include "plugin/slurm/cluster/devices.hpp"
#include "plugin/slurm/scheduling/reservations.hpp"
#include "plugin/slurm/scheduling/with_choice.hpp"

namespace cohort::slurm {
namespace {

// The main scheduler asks for the nodes of each count in a constraint, and then for the whole job with all
// of those required.
bool asksForOneCount(const JobTest& test) {
  int largest = 0;
  for (const auto* feature : Items<job_feature_t>(test.job->details->feature_list_use)) {
    largest = std::max<int>(largest, feature->count);
  }
  bitstr_t* required = test.job->details->req_node_bitmap;
  const int chosen = required != nullptr ? bit_set_count(required) : 0;
  return largest > 0 && (chosen < largest || static_cast<uint32_t>(chosen) > test.minNodes);
}

// Makes cons_tres use all the nodes of the test, as far as the job's request allows.
void spread(JobTest& test) {
  const uint32_t tasks = test.job->details->num_tasks;
  test.wantedNodes = std::max(test.minNodes, std::min<uint32_t>(bit_set_count(test.nodes), test.maxNodes));
  test.minNodes = std::max(test.minNodes, std::min(test.wantedNodes, tasks != 0 ? tasks : NO_VAL));
}

// cons_tres assumes that its caller has checked this.
bool couldHold(const JobTest& test) {
  bitstr_t* required = test.job->details->req_node_bitmap;
  return static_cast<uint32_t>(bit_set_count(test.nodes)) >= test.minNodes &&
         (required == nullptr || bit_super_set(required, test.nodes) != 0);
}

// On each of the nodes that has others too, the GPUs of these types.
std::vector<Slots> gpusOfTypes(bitstr_t* nodes, const std::set<std::string, std::less<>>& types) {
  const auto isListed = [&](const char* type) { return types.contains(viewOf(type)); };
  std::vector<Slots> all;
  for (const NodeId node : bitsOf(types.empty() ? nullptr : nodes)) {
    for (const auto* gres : Items<gres_state_t>(node_record_table_ptr[node]->gres_list)) {
      const gres_node_state_t& state = onNode(gres);
      if (!isGpu(gres) || std::ranges::all_of(std::span(state.type_name, state.type_cnt), isListed)) continue;
      Slots& slots = all.emplace_back(Slots{node});
      for (int gpu = 0; gpu < static_cast<int>(state.gres_cnt_avail); ++gpu) {
        if (isListed(typeOfDevice(state, gpu))) slots.gpus.push_back(gpu);
      }
    }
  }
  return all;
}

class Call final : public Selection {
 public:
  explicit Call(const JobTest& test, bool isRehearsal = false)
      : test_(test),
        isRehearsal_(isRehearsal),
        offered_(bit_copy(test.nodes)),
        wantedNodes_(test.wantedNodes),
        memory_(test.job->details->pn_min_memory),
        startTime_(test.job->start_time) {}

  int status() const { return status_; }

  Purpose purpose() const override {
    if (test_.mode == SELECT_MODE_RUN_NOW) return Purpose::Start;
    return (test_.job->bit_flags & BACKFILL_TEST) != 0 ? Purpose::Backfill : Purpose::Estimate;
  }

  JobRecord job() const override { return JobRecord(test_.job); }
  bool offers(NodeId node) const override { return has(offered_.get(), node); }

  Choice choice() const override {
    const job_record_t& record = *test_.job;
    return {record.part_ptr->name, job().qos(), job().reservation(), (record.bit_flags & JOB_MAGNETIC) != 0};
  }

  // Backfill asks for each count and never for the whole, and empties the job's list of features meanwhile.
  bool isPartial() const override {
    if (purpose() == Purpose::Start) return !isRehearsal_ && asksForOneCount(test_);
    const bool counts = viewOf(test_.job->details->features_use).find('*') != std::string_view::npos;
    return purpose() == Purpose::Backfill && counts;
  }

  void keepToGpuTypes(const Resources& planned) override {
    const std::string prefix = std::string(kGpu) + ':';
    Amount untyped = amountOf(planned, kGpu);
    gpuTypes_.clear();
    for (const auto& [name, amount] : planned) {
      if (!name.starts_with(prefix) || amount == 0) continue;
      gpuTypes_.insert(name.substr(prefix.size()));
      untyped -= amount;
    }
    if (untyped > 0) gpuTypes_.clear();
  }

  Count seekAtMost(Count nodes) override {
    wantedNodes_ = std::max<Count>(test_.minNodes, std::min<Count>(test_.wantedNodes, nodes));
    return wantedNodes_;
  }

  bool passThrough(std::span<const NodeId> withheld) override {
    reset();
    if (withheld.empty()) {
      status_ = consTres(test_);
      return status_ == SLURM_SUCCESS;
    }
    bit_and_not(test_.nodes, bitmapOf(withheld).get());
    return attempt(test_);
  }

  bool tryOn(std::span<const NodeId> nodes, bool all, std::span<const Slots> within) override {
    reset();
    bit_and(test_.nodes, bitmapOf(nodes).get());
    JobTest test = test_;
    test.candidates = nullptr;
    test.wantedNodes = wantedNodes_;
    if (all) spread(test);
    // A node may have been deleted since the slots were chosen.
    std::vector<Slots> slots;
    std::ranges::copy_if(within, std::back_inserter(slots),
                         [&](const Slots& each) { return has(test.nodes, each.node); });
    Confinement cores(test.reserved, slots);
    test.reserved = cores.reserved();
    const HiddenGpus gpus(slots);
    const HiddenGpus otherTypes(gpusOfTypes(test.nodes, gpuTypes_));
    return attempt(test);
  }

  void refuse() override {
    reset();
    free_job_resources(&test_.job->job_resrcs);
  }

 private:
  void reset() {
    status_ = ESLURM_NODES_BUSY;
    bit_copybits(test_.nodes, offered_.get());
    test_.job->details->pn_min_memory = memory_;
    if (purpose() != Purpose::Start) test_.job->start_time = startTime_;
    if (test_.victims != nullptr) FREE_NULL_LIST(*test_.victims);
  }

  // Whatever cons_tres says of a narrowed set of nodes must not be taken as its verdict on the job.
  // On some it even holds the job.
  bool attempt(const JobTest& test) {
    const Override priority(test.job->priority);
    const Override reason(test.job->state_reason);
    if (couldHold(test) && consTres(test) == SLURM_SUCCESS) {
      status_ = SLURM_SUCCESS;
      return true;
    }
    refuse();
    return false;
  }

  JobTest test_;
  bool isRehearsal_;
  Bitmap offered_;
  std::set<std::string, std::less<>> gpuTypes_;
  uint32_t wantedNodes_;
  uint64_t memory_;
  time_t startTime_;
  int status_ = ESLURM_NODES_BUSY;
};

// cons_tres knows a heterogeneous victim by its first part.
OwnedList listOfVictims(std::span<const JobRecord> jobs) {
  OwnedList list(jobs.empty() ? nullptr : list_create(nullptr));
  for (const JobRecord job : jobs) list_append(list.get(), findJob(job.leader()).value_or(job).raw());
  return list;
}

void requireWholeNodes(job_record_t& job) {
#if SLURM_SINCE(24, 5)
  job.details->whole_node |= WHOLE_NODE_REQUIRED;
#else
  job.details->whole_node = WHOLE_NODE_REQUIRED;
#endif
}

// Gives `ask` a test of the job on its usable nodes, and takes back what cons_tres writes to the job. Returns
// its answer, or false if the job cannot be tested.
bool probe(JobRecord record, const Choice& choice, uint16_t mode, const std::function<bool(JobTest&)>& ask,
           bool preferred = false) {
  job_record_t& job = recordOf(record);
  const WithChoice chosen(job, choice);
  if (chosen.obstacle() != WAIT_NO_REASON) return false;
  UsableNodes usable(job, time(nullptr));
  JobTest test{.job = &job, .nodes = usable.nodes(), .mode = mode, .reserved = usable.reserved()};
  const uint32_t qosFlags = job.qos_ptr != nullptr ? job.qos_ptr->flags : 0;
  if (get_node_cnts(&job, qosFlags, job.part_ptr, &test.minNodes, &test.wantedNodes, &test.maxNodes) !=
      SLURM_SUCCESS) {
    return false;
  }
  auto& details = *job.details;
  const Override features(details.features_use, preferred ? details.prefer : details.features);
  const Override featureList(details.feature_list_use,
                             preferred ? details.prefer_list : details.feature_list);
  const auto counted = static_cast<uint32_t>(nodesCountedIn(viewOf(details.features_use)));
  test.minNodes = std::max(test.minNodes, std::min(counted, test.maxNodes));
  test.wantedNodes = std::max(test.wantedNodes, test.minNodes);
  // Slurm applies --contiguous to the nodes of each count, and not to all of them together.
  const Override contiguous(details.contiguous, counted > 0 ? 0 : details.contiguous);
  // In a real start, select_nodes has done this.
  const Override wholeNodes(details.whole_node);
  if (job.part_ptr->max_share == 0) requireWholeNodes(job);
  const Override flags(job.bit_flags);
  const Override resources(job.job_resrcs, nullptr);
  const Override startTime(job.start_time);
  const Override cpus(job.total_cpus);
  const bool answer = ask(test);
  free_job_resources(&job.job_resrcs);
  return answer;
}

// The schedulers try a job with --prefer in place of its constraint, and then without.
bool probeBothWays(JobRecord record, const Choice& choice, uint16_t mode,
                   const std::function<bool(JobTest&)>& ask) {
  return (recordOf(record).details->prefer != nullptr && probe(record, choice, mode, ask, true)) ||
         probe(record, choice, mode, ask);
}

Extent extentOn(const job_record_t& job, Count nodes, uint64_t memory) {
  Extent extent{nodes, {{std::string(kCpu), std::max<Amount>(nodes, job.details->min_cpus)}}};
  if (const auto each = static_cast<Amount>(std::min<uint64_t>(memory & ~MEM_PER_CPU, UINT32_MAX));
      each > 0 && memoryIsConsumable() && (job.bit_flags & JOB_MEM_SET) != 0) {
    extent.resources.emplace(kMemory, each * ((memory & MEM_PER_CPU) != 0 ? job.details->min_cpus : nodes));
  }
  for (const auto* gres : Items<gres_state_t>(job.gres_list_req)) {
    if (isUnconsumed(gres)) continue;
    const gres_job_state_t& asked = ofJob(gres);
    const uint64_t onNodes = std::max(asked.gres_per_node, asked.gres_per_socket) * nodes;
    const uint64_t forTasks = asked.gres_per_task * std::max<uint64_t>(nodes, job.details->num_tasks);
    addGres(extent.resources, gres, asked.type_name, std::max({asked.gres_per_job, onNodes, forTasks}));
  }
  return extent;
}

bool keepFeatures(const JobTest& test) { return keepSuitable(*test.job, test.nodes); }

bool succeeds(const JobTest& test) { return couldHold(test) && consTres(test) == SLURM_SUCCESS; }

}  // namespace

int runSelection(const JobTest& test, void (*decide)(Selection&)) {
  if (test.job->part_ptr == nullptr) return consTres(test);
  const Override inProgress(testInProgress, &test);
  Call call(test);
  decide(call);
  return call.status();
}

bool rehearse(JobRecord job, const Choice& choice, const std::function<bool(Selection&)>& decide) {
  return probeBothWays(job, choice, SELECT_MODE_RUN_NOW, [&](JobTest& test) {
    bit_and(test.nodes, avail_node_bitmap);
    keepShared(*test.job, test.nodes);
    if (!keepFeatures(test)) return false;
    Call call(test, true);
    return decide(call);
  });
}

bool wouldFit(JobRecord job, const Choice& choice, std::span<const NodeId> nodes,
              std::span<const JobRecord> gone) {
  const OwnedList victims = listOfVictims(gone);
  const auto contiguous = recordOf(job).details->contiguous;
  return probe(job, choice, SELECT_MODE_WILL_RUN, [&](JobTest& test) {
    bit_and(test.nodes, bitmapOf(nodes).get());
    test.candidates = victims.get();
    if (victims) test.job->details->contiguous = contiguous;  // In doubt, nobody is preempted.
    test.job->bit_flags |= TEST_NOW_ONLY;
    // Given victims, newer releases ignore TEST_NOW_ONLY and also succeed if other jobs have to end first.
    return succeeds(test) && test.job->start_time <= time(nullptr);
  });
}

std::optional<Extent> leastExtent(JobRecord job, const Choice& choice) {
  std::optional<Extent> extent;
  probeBothWays(job, choice, SELECT_MODE_TEST_ONLY, [&](JobTest& test) {
    test.wantedNodes = test.minNodes;
    const uint64_t memory = test.job->details->pn_min_memory;
    if (keepFeatures(test) && succeeds(test)) extent = extentOn(*test.job, bit_set_count(test.nodes), memory);
    return extent.has_value();
  });
  return extent;
}

std::optional<EarliestStart> earliestStart(JobRecord job, const Choice& choice) {
  std::optional<EarliestStart> start;
  probe(job, choice, SELECT_MODE_WILL_RUN, [&](JobTest& test) {
    bit_and(test.nodes, avail_node_bitmap);
    if (keepFeatures(test) && succeeds(test)) start = EarliestStart{test.job->start_time, bitsOf(test.nodes)};
    return true;
  });
  return start;
}

}  // namespace cohort::slurm
