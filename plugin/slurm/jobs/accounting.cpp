#include "plugin/slurm/jobs/accounting.hpp"

#include "job/accounting_note.hpp"
#include "plugin/slurm/jobs/job_writes.hpp"

namespace cohort::slurm {

void keepNoteForAccounting(JobRecord job) {
  const std::string old = stringOf(recordOf(job).admin_comment);
  if (!slurm_with_slurmdbd() || (!old.empty() && !isAccountingNote(old))) return;
  const std::string note = accountingNote(readNote(job.systemComment()), job.holdings());
  if (note != old) setAdminComment(recordOf(job), note);
}

}  // namespace cohort::slurm
