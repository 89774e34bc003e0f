// Slurm's lists, bitmaps and strings in C++ terms, and the fields that differ between releases.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "plugin/slurm/jobs/job.hpp"
// Keep this last.
#include "plugin/slurm/internals.hpp"

namespace cohort::slurm {

inline job_record_t& recordOf(JobRecord job) { return *static_cast<job_record_t*>(job.raw()); }

// The call of select_p_job_test in progress, or null.
inline const JobTest* testInProgress = nullptr;

// Slurm has tested this job's limits, and may have changed its request for the moment. It may also hold
// the locks of the job's lists of partitions, QOS and reservations, so those must not be touched.
inline bool isBeingTried(const job_record_t& job) {
  return testInProgress != nullptr && testInProgress->job == &job;
}

inline std::string_view viewOf(const char* text) { return text != nullptr ? text : ""; }
inline std::string stringOf(const char* text) { return std::string(viewOf(text)); }

inline void assign(char*& field, const std::string& text) {
  xfree(field);
  if (!text.empty()) field = xstrdup(text.c_str());
}

// Gives a variable another value until the end of the scope.
template <class T>
class Override {
 public:
  explicit Override(T& variable) : variable_(variable), saved_(variable) {}
  Override(T& variable, std::type_identity_t<T> value) : Override(variable) { variable = value; }
  Override(const Override&) = delete;
  Override& operator=(const Override&) = delete;
  ~Override() { variable_ = saved_; }

 private:
  T& variable_;
  T saved_;
};

// The items of a list, which may be null. Unlike in list_for_each, the list stays unlocked between them.
template <class T>
class Items {
 public:
  explicit Items(SlurmList list) : position_(list != nullptr ? list_iterator_create(list) : nullptr) {
    if (position_ != nullptr) ++*this;
  }
  Items(const Items&) = delete;
  Items& operator=(const Items&) = delete;
  ~Items() {
    if (position_ != nullptr) list_iterator_destroy(position_);
  }

  struct Cursor {
    Items* items;
    T* operator*() const { return items->current_; }
    void operator++() const { ++*items; }
    bool operator!=(std::nullptr_t) const { return items->current_ != nullptr; }
  };
  Cursor begin() { return {this}; }
  std::nullptr_t end() const { return nullptr; }

 private:
  void operator++() { current_ = static_cast<T*>(list_next(position_)); }

  decltype(list_iterator_create(nullptr)) position_;
  T* current_ = nullptr;
};

struct DestroyList {
  void operator()(SlurmList list) const { list_destroy(list); }
};
using OwnedList = std::unique_ptr<std::remove_pointer_t<SlurmList>, DestroyList>;

struct FreeBitmap {
  void operator()(bitstr_t* bitmap) const { FREE_NULL_BITMAP(bitmap); }
};
using Bitmap = std::unique_ptr<bitstr_t, FreeBitmap>;

inline bool has(bitstr_t* bitmap, bitoff_t bit) {
  return bitmap != nullptr && bit >= 0 && bit < bit_size(bitmap) && bit_test(bitmap, bit);
}

// The set bits of a bitmap, which may be null.
std::vector<int> bitsOf(bitstr_t* bitmap);
NodeSet nodeSetOf(bitstr_t* bitmap);
Bitmap bitmapOf(std::span<const NodeId> nodes);
Bitmap bitmapOfHostlist(char* hostlist);

// A running job's one partition, or all that a pending job may start in.
std::vector<part_record_t*> partitionsOf(const job_record_t& job);

// A pending job's time limit, or INFINITE: its own, or what it would get in its current partition.
inline uint32_t minutesOf(const job_record_t& job) {
  if (job.time_limit != NO_VAL) return job.time_limit;
  return job.part_ptr->default_time != NO_VAL ? job.part_ptr->default_time : job.part_ptr->max_time;
}
inline Time secondsOf(const job_record_t& job) {
  return minutesOf(job) < NO_VAL ? Time{minutesOf(job)} * 60 : kNever;
}

inline std::int64_t priorityOf(const slurmdb_qos_rec_t* qos) {
  return qos != nullptr && qos->priority < NO_VAL ? qos->priority : 0;
}

inline std::string nameOf(const slurmdb_qos_rec_t* qos) { return qos != nullptr ? stringOf(qos->name) : ""; }

// Testing a job against the limits of a QOS creates its user's and its account's usage entries.
class AssociationLocks {
 public:
  AssociationLocks() { assoc_mgr_lock(&levels_); }
  AssociationLocks(const AssociationLocks&) = delete;
  AssociationLocks& operator=(const AssociationLocks&) = delete;
  ~AssociationLocks() { assoc_mgr_unlock(&levels_); }

 private:
  assoc_mgr_lock_t levels_{.assoc = READ_LOCK, .qos = WRITE_LOCK, .tres = READ_LOCK};
};

class Hash {
 public:
  template <class... Fields>
  void add(const Fields&... fields) {
    (mix(fields), ...);
  }
  std::uint64_t value() const { return value_; }

 private:
  void mix(const char* text) { mix(std::hash<std::string_view>{}(viewOf(text))); }
  void mix(std::integral auto number) {
    value_ = (value_ ^ static_cast<std::uint64_t>(number)) * 0x9e3779b97f4a7c15;
    value_ ^= value_ >> 32;
  }

  std::uint64_t value_ = 1;
};

inline bool wantsWholeNodes(const job_record_t& job) {
#if SLURM_SINCE(24, 5)
  return (job.details->whole_node & WHOLE_NODE_REQUIRED) != 0;
#else
  return job.details->whole_node == WHOLE_NODE_REQUIRED;
#endif
}

#if SLURM_SINCE(25, 11)
inline bool memoryIsConsumable() { return (slurm_conf.select_type_param & SELECT_MEMORY) != 0; }
inline bool allocatesSockets() { return (slurm_conf.select_type_param & SELECT_SOCKET) != 0; }
inline bool oneTaskPerCore() { return (slurm_conf.select_type_param & SELECT_ONE_TASK_PER_CORE) != 0; }
#else
inline bool memoryIsConsumable() { return (slurm_conf.select_type_param & CR_MEMORY) != 0; }
inline bool allocatesSockets() { return (slurm_conf.select_type_param & CR_SOCKET) != 0; }
inline bool oneTaskPerCore() { return (slurm_conf.select_type_param & CR_ONE_TASK_PER_CORE) != 0; }
#endif

// With several partitions or QOS, the schedulers read these in place of the job's priority: for each
// partition, one for each QOS.
inline std::span<uint32_t> prioritiesOf(const job_record_t& job) {
#if SLURM_SINCE(25, 5)
  uint32_t* array = job.prio_mult != nullptr ? job.prio_mult->priority_array : nullptr;
#elif SLURM_SINCE(24, 5)
  uint32_t* array = job.part_prio != nullptr ? job.part_prio->priority_array : nullptr;
#else
  uint32_t* array = job.priority_array;
#endif
  return {array, array != nullptr ? xsize(array) / sizeof *array : 0};
}

}  // namespace cohort::slurm
