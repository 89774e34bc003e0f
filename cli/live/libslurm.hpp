// libslurm, with the differences between releases evened out. Only the files of this folder include it.
#pragma once

#include <slurm/slurm.h>
#include <slurm/slurm_errno.h>
#include <slurm/slurm_version.h>
#include <slurm/slurmdb.h>

#include <cerrno>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "base/fields.hpp"
#include "core/state.hpp"

// Every release exports these, although slurm.h does not declare them.
extern "C" {
std::int64_t slurm_bit_size(bitstr_t* bitmap);
int slurm_bit_test(bitstr_t* bitmap, std::int64_t bit);
char* slurm_get_extra_conf_path(const char* name);
char* slurm_job_state_string(std::uint32_t state);
char* slurm_preempt_mode_string(std::uint16_t mode);
#if SLURM_VERSION_NUMBER < SLURM_VERSION_NUM(24, 5, 0)
char* slurm_job_reason_string(job_state_reason reason);
#else
const char* slurm_job_state_reason_string(job_state_reason reason);
#endif
}

namespace cohort::live {

#if SLURM_VERSION_NUMBER < SLURM_VERSION_NUM(25, 11, 0)
constexpr unsigned kWholeSockets = CR_SOCKET;
constexpr unsigned kConsumableMemory = CR_MEMORY;
constexpr unsigned kOneTaskPerCore = CR_ONE_TASK_PER_CORE;
#else
constexpr unsigned kWholeSockets = SELECT_SOCKET;
constexpr unsigned kConsumableMemory = SELECT_MEMORY;
constexpr unsigned kOneTaskPerCore = SELECT_ONE_TASK_PER_CORE;
#endif

#if SLURM_VERSION_NUMBER < SLURM_VERSION_NUM(26, 5, 0)
constexpr auto kFreeConf = slurm_free_ctl_conf;
#else
constexpr auto kFreeConf = slurm_free_conf;
#endif

inline std::string textOf(const char* text) { return text != nullptr ? text : ""; }

inline std::vector<std::string> listOf(const char* text) {
  std::vector<std::string> names;
  for (std::string_view rest = text != nullptr ? text : ""; !rest.empty();)
    names.emplace_back(takeField(rest, ","));
  return names;
}

inline bool hasBit(bitstr_t* bitmap, std::int64_t bit) {
  return bitmap != nullptr && bit < slurm_bit_size(bitmap) && slurm_bit_test(bitmap, bit) != 0;
}

inline Time secondsIn(std::uint32_t minutes) { return minutes < NO_VAL ? Time{minutes} * 60 : kNever; }

// 0 for Slurm's two ways of saying that there is no number.
inline Amount given(std::uint16_t number) { return number >= NO_VAL16 ? 0 : number; }
inline Amount given(std::uint32_t number) { return number >= NO_VAL ? 0 : number; }

inline std::string reasonOf(const slurm_job_info_t& job) {
  if (job.state_desc != nullptr) return job.state_desc;
#if SLURM_VERSION_NUMBER < SLURM_VERSION_NUM(24, 5, 0)
  return slurm_job_reason_string(static_cast<job_state_reason>(job.state_reason));
#else
  return slurm_job_state_reason_string(static_cast<job_state_reason>(job.state_reason));
#endif
}

template <typename Message>
using Reply = std::unique_ptr<Message, void (*)(Message*)>;

// Makes one request, as call(&reply). The reply is null if PrivateData withholds it, as it does the
// accounts from a user whom the accounting does not know.
template <typename Message, typename Call>
Reply<Message> ask(void (*release)(Message*), Call call) {
  Message* message = nullptr;
  if (call(&message) != SLURM_SUCCESS && errno != ESLURM_ACCESS_DENIED && errno != ESLURM_USER_ID_MISSING) {
    throw std::runtime_error(slurm_strerror(errno));
  }
  return {message, release};
}

// Without slurmdbd there is nothing to learn, and the question crashes the slurmctld of 23.11 and 24.05.
inline Reply<assoc_mgr_info_msg_t> loadAssociationCache(assoc_mgr_info_request_msg_t request) {
  const auto conf = ask(kFreeConf, [](auto message) { return slurm_load_ctl_conf(0, message); });
  if (!conf || !textOf(conf->accounting_storage_type).ends_with("slurmdbd"))
    return {nullptr, slurm_free_assoc_mgr_info_msg};
  return ask(slurm_free_assoc_mgr_info_msg,
             [&](auto message) { return slurm_load_assoc_mgr_info(&request, message); });
}

template <typename Item, typename SlurmList, typename Visit>
void forEachIn(SlurmList list, Visit visit) {
  if (list == nullptr) return;
  auto* const iterator = slurm_list_iterator_create(list);
  while (const void* item = slurm_list_next(iterator)) visit(*static_cast<const Item*>(item));
  slurm_list_iterator_destroy(iterator);
}

}  // namespace cohort::live
