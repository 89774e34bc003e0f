#include "plugin/slurm/jobs/accounting.hpp"

#include "job/accounting_note.hpp"
#include "plugin/slurm/records.hpp"

namespace cohort::slurm {

void keepNoteForAccounting(JobRecord job) {
  char*& comment = static_cast<job_record_t*>(job.raw())->admin_comment;
  const std::string old(stringOf(comment));
  if (!slurm_with_slurmdbd() || (!old.empty() && !isAccountingNote(old))) return;
  const std::string note = accountingNote(readNote(job.systemComment()), job.holdings());
  if (note == old) return;
  xfree(comment);
  comment = xstrdup(note.c_str());
}

}  // namespace cohort::slurm
