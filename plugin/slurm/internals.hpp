// Slurm's internal headers, made fit for C++. Include this after every other header: `error`, `info` and
// `debug` are macros here.
#pragma once

// Slurm's headers include these, which must not get C linkage.
#include <cmath>
#include <cstdlib>

// clang-format off
extern "C" {
#pragma GCC diagnostic push
#ifdef __clang__
#pragma clang diagnostic ignored "-Wkeyword-macro"
#pragma clang diagnostic ignored "-Wreserved-user-defined-literal"
#endif
#define operator operator_  // The name of a field.
#include "config.h"
#include "src/common/assoc_mgr.h"
#include "src/common/plugin.h"
#include "src/common/run_in_daemon.h"
#include "src/common/uid.h"
#include "src/common/xstring.h"
#include "src/slurmctld/slurmctld.h"
#include "src/slurmctld/acct_policy.h"
#include "src/slurmctld/fed_mgr.h"
#include "src/slurmctld/job_scheduler.h"
#include "src/slurmctld/licenses.h"
#include "src/slurmctld/locks.h"
#include "src/slurmctld/node_scheduler.h"
#include "src/slurmctld/reservation.h"
#include "src/slurmctld/state_save.h"

#define SLURM_SINCE(major, minor) (SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(major, minor, 0))

#if SLURM_SINCE(23, 2)
#include "src/common/job_features.h"
#include "src/interfaces/burst_buffer.h"
#include "src/interfaces/gres.h"
#include "src/interfaces/mcs.h"
#include "src/interfaces/preempt.h"
#include "src/interfaces/select.h"
#else
#include "src/common/gres.h"
#include "src/common/select.h"
#include "src/common/slurm_mcs.h"
#include "src/slurmctld/burst_buffer.h"
#include "src/slurmctld/preempt.h"
#endif
#if SLURM_SINCE(24, 5)
#include "src/slurmctld/proc_req.h"
#else
#include "src/slurmctld/srun_comm.h"
#endif
#undef operator
#pragma GCC diagnostic pop
}
// clang-format on

namespace cohort::slurm {

using SlurmList = decltype(job_record_t::step_list);

// The cores, and from 23.11 the devices, that reservations keep from a job.
#if SLURM_SINCE(23, 11)
using Reserved = resv_exc_t;
#else
using Reserved = bitstr_t;
#endif

// The arguments of select_p_job_test.
struct JobTest {
  job_record_t* job = nullptr;
  bitstr_t* nodes = nullptr;
  uint32_t minNodes = 0;
  uint32_t maxNodes = 0;
  uint32_t wantedNodes = 0;
  uint16_t mode = SELECT_MODE_WILL_RUN;
  SlurmList candidates = nullptr;  // For preemption.
  SlurmList* victims = nullptr;
  Reserved* reserved = nullptr;
#if SLURM_SINCE(24, 11)
  will_run_data_t* window = nullptr;
#endif
};

}  // namespace cohort::slurm
