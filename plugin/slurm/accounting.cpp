#include "plugin/slurm/accounting.hpp"

#include "job/note.hpp"
#include "plugin/slurm/records.hpp"

namespace cohort::slurm {

void keepNoteForAccounting(JobRecord job) {
  char*& comment = static_cast<job_record_t*>(job.raw())->admin_comment;
  if (!withNote(stringOf(comment), {}).empty()) return;
  xfree(comment);
  comment = xstrdup(withNote("", readNote(job.systemComment())).c_str());
}

}  // namespace cohort::slurm
