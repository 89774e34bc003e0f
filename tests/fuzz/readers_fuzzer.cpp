// libFuzzer's entry to the readers of users' text. An input's first letter chooses the reader. Each may
// refuse its text in the way that it documents, and in no other.
#include <cstdint>
#include <cstdlib>
#include <set>
#include <stdexcept>

#include "cli/trace/trace.hpp"
#include "core/room/constraint.hpp"
#include "job/accounting_note.hpp"
#include "topology/fabric_reader.hpp"
#include "topology/hostlist.hpp"

namespace cohort {
namespace {

void require(bool holds) {
  if (!holds) std::abort();
}

void tryTrace(const std::string& text) {
  for (const TraceJob& job : parseTrace({"trace", text}).jobs)
    require(job.submit >= 0 && job.runTime >= 0 && job.shape.tasks > 0);
}

void tryHostlist(const std::string& text) {
  std::vector<std::string> names;
  try {
    names = expandHostlist(text);
  } catch (const std::invalid_argument&) {
    return;
  }
  if (names.size() > 1000) return;
  const std::vector<std::string> again = expandHostlist(compressHostlist(names));
  require(std::set(again.begin(), again.end()) == std::set(names.begin(), names.end()));
}

void tryConstraint(const std::string& text) {
  constexpr int kNodes = 70;
  core::evaluateConstraint(
      text, kNodes, [](std::string_view feature) { return core::Mask(kNodes, feature.size() % 2 == 0); });
}

void tryNote(const std::string& text) {
  const JobNote note = readNote(withNote("", readNote(text)));
  require(readNote(withNote("", note)) == note);
  withNote(text, note);
  gresInAccountingNote(text);
}

}  // namespace
}  // namespace cohort

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  if (size == 0) return 0;
  const std::string text(data + 1, data + size);
  try {
    if (data[0] == 't') cohort::tryTrace(text);
    if (data[0] == 'f') cohort::parseFabric({"topology", text});
    if (data[0] == 'h') cohort::tryHostlist(text);
    if (data[0] == 'c') cohort::tryConstraint(text);
    if (data[0] == 'n') cohort::tryNote(text);
  } catch (const cohort::InputError&) {
  }
  return 0;
}
