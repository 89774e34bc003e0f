#include "plugin/slurm/cons_tres.hpp"

#include <algorithm>

#include "plugin/slurm/devices.hpp"
#include "plugin/slurm/eligibility.hpp"
#include "plugin/slurm/reservations.hpp"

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

class Call final : public Selection {
 public:
  explicit Call(const JobTest& test)
      : test_(test),
        offered_(bit_copy(test.nodes)),
        memory_(test.job->details->pn_min_memory),
        startTime_(test.job->start_time) {}

  int status() const { return status_; }

  Purpose purpose() const override {
    if (test_.mode == SELECT_MODE_RUN_NOW) return Purpose::Start;
    return (test_.job->bit_flags & BACKFILL_TEST) != 0 ? Purpose::Backfill : Purpose::Estimate;
  }

  JobRecord job() const override { return JobRecord(test_.job); }
  std::string_view partition() const override { return test_.job->part_ptr->name; }
  bool offers(NodeId node) const override { return has(offered_.get(), node); }

  // Backfill asks for each count and never for the whole, and empties the job's list of features meanwhile.
  bool isPartial() const override {
    if (purpose() == Purpose::Start) return asksForOneCount(test_);
    const bool counts = viewOf(test_.job->details->features_use).find('*') != std::string_view::npos;
    return purpose() == Purpose::Backfill && counts;
  }

  bool triesPreference() const override {
    const auto& details = *test_.job->details;
    return details.prefer != nullptr && details.features_use == details.prefer;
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
    if (all) spread(test);
    Confinement cores(test.reserved, within);
    test.reserved = cores.reserved();
    const HiddenGpus gpus(within);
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
  bool attempt(const JobTest& test) {
    if (couldHold(test) && consTres(test) == SLURM_SUCCESS) {
      status_ = SLURM_SUCCESS;
      return true;
    }
    refuse();
    return false;
  }

  JobTest test_;
  Bitmap offered_;
  uint64_t memory_;
  time_t startTime_;
  int status_ = ESLURM_NODES_BUSY;
};

struct DestroyList {
  void operator()(SlurmList list) const { list_destroy(list); }
};

// cons_tres knows a heterogeneous victim by its first part.
auto listOfVictims(std::span<const JobRecord> jobs) {
  std::unique_ptr<std::remove_pointer_t<SlurmList>, DestroyList> list(jobs.empty() ? nullptr
                                                                                   : list_create(nullptr));
  for (const JobRecord job : jobs) list_append(list.get(), findJob(job.leader()).value_or(job).raw());
  return list;
}

}  // namespace

int runSelection(const JobTest& test, void (*decide)(Selection&)) {
  if (test.job->part_ptr == nullptr) return consTres(test);
  const Override inProgress(testInProgress, &test);
  Call call(test);
  decide(call);
  return call.status();
}

bool wouldFit(JobRecord job, std::string_view partition, std::span<const NodeId> nodes,
              std::span<const JobRecord> gone) {
  job_record_t& record = recordOf(job);
  const Override inPartition(record.part_ptr, find_part_record(std::string(partition).data()));
  if (record.part_ptr == nullptr || !withinAccountingLimits(record)) return false;

  const Time now = time(nullptr);
  Unreserved unreserved(record, now);
  bit_and(unreserved.nodes(), bitmapOf(nodes).get());
  const auto victims = listOfVictims(gone);
  JobTest test{.job = &record, .nodes = unreserved.nodes(), .candidates = victims.get()};
  test.reserved = unreserved.reserved();
  const uint32_t qosFlags = record.qos_ptr != nullptr ? record.qos_ptr->flags : 0;
  const int status =
      get_node_cnts(&record, qosFlags, record.part_ptr, &test.minNodes, &test.wantedNodes, &test.maxNodes);
  if (status != SLURM_SUCCESS || !couldHold(test)) return false;

  const Override flags(record.bit_flags, record.bit_flags | TEST_NOW_ONLY);
  const Override resources(record.job_resrcs, nullptr);
  const Override startTime(record.start_time);
  const Override cpus(record.total_cpus);
  const Override memory(record.details->pn_min_memory);
  // Given victims, newer releases ignore TEST_NOW_ONLY and also succeed if other jobs have to end first.
  const bool fits = consTres(test) == SLURM_SUCCESS && record.start_time <= time(nullptr);
  free_job_resources(&record.job_resrcs);
  return fits;
}

}  // namespace cohort::slurm
