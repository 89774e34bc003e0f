#include "cli/trace/accounting.hpp"

#include <fmt/format.h>

#include <cerrno>
#include <ctime>
#include <memory>
#include <system_error>

#include "base/input.hpp"
#include "base/numbers.hpp"
#include "base/text.hpp"
#include "cli/command.hpp"
#include "job/accounting_note.hpp"

// Every release of libslurm exports it, although slurm.h does not declare it.
extern "C" std::time_t slurm_parse_time(const char* text, int past);

namespace cohort {
namespace {

constexpr std::string_view kSacct =
    "SLURM_TIME_FORMAT=%s sacct --allusers --allocations --duplicates --parsable2 --noconvert "
    "--format=JobID,JobIDRaw,Partition,Account,QOS,User,Submit,Eligible,Start,End,AllocTRES,NodeList,State,"
    "AdminComment";

std::string forShell(std::string_view word) {
  std::string text = "'";
  for (const char letter : word)
    text += letter == '\'' ? std::string_view(R"('\'')") : std::string_view(&letter, 1);
  return text + "'";
}

bool readTable(std::FILE* file, const std::string& path, const SacctTable::Visit& onHeader,
               const SacctTable::Visit& onRow, const std::function<void(std::size_t)>& progress = {}) {
  constexpr long kLinesPerProgress = 4096;
  SacctTable table(path, onHeader, onRow);
  std::size_t bytes = 0;
  forEachLine(file, path, [&](const TraceLine& line) {
    table.add(line);
    bytes += line.text.size() + 1;
    if (progress && line.number % kLinesPerProgress == 0) progress(bytes);
  });
  warn(table.finish());
  return table.hasHeader();
}

}  // namespace

void querySacct(const std::vector<std::string>& options, const SacctTable::Visit& onRow) {
  std::string command(kSacct);
  for (const std::string& option : options) command += " " + forShell(option);
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> pipe(popen(command.c_str(), "r"), pclose);
  if (!pipe) throw std::system_error(errno, std::generic_category(), "cannot run sacct");
  const bool hasHeader = readTable(
      pipe.get(), "sacct", [](const SacctRow& /*header*/) {}, onRow);
  if (pclose(pipe.release()) != 0 || !hasHeader)
    throw std::runtime_error("sacct could not read the accounting database");
}

void readSacctFile(const std::string& path, const SacctTable::Visit& onHeader, const SacctTable::Visit& onRow,
                   const std::function<void(std::size_t bytes)>& progress) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "r"), std::fclose);
  if (!file) throw InputError(path, 1, "cannot read the file: " + std::generic_category().message(errno));
  if (!readTable(file.get(), path, onHeader, onRow, progress))
    throw InputError(path, 1, "expected the output of sacct -P, with a header that has JobID");
}

JobNote noteOf(const SacctRow& row) {
  const bool isInAdminComment = row.text(SacctColumn::AdminComment).find("cohort/") != std::string_view::npos;
  const std::string_view comment =
      row.text(isInAdminComment ? SacctColumn::AdminComment : SacctColumn::SystemComment);
  return comment.empty() ? JobNote() : readNote(comment);
}

Resources heldIn(const SacctRow& row) {
  Resources held = row.totals(Rounded::ToMiddle);
  held.erase("node");
  held.merge(gresInAccountingNote(row.text(SacctColumn::AdminComment)));
  return held;
}

bool endedInPreemption(const SacctRow& row, const JobNote& note, Time start) {
  return row.stateIs({"preempted"}) || (note.preemptionTime != 0 && note.preemptionTime >= start &&
                                        !row.stateIs({"completed", "running", "resizing"}));
}

Time parseSacctTime(const std::string& text) {
  if (const auto seconds = parseNumber<Time>(text); text.size() > 8 && seconds > 0 && seconds < kLongestTime)
    return *seconds;
  const Time time = slurm_parse_time(text.c_str(), 1);
  if (time <= 0 || time > kLongestTime)
    throw std::runtime_error(quoted(text) +
                             " is no time; write it as for sacct, such as 2026-05-01 or now-7days");
  return time;
}

}  // namespace cohort
