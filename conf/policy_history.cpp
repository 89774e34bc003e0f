// The text is a signature, and then lines whose fields are separated by tabs:
//
//   manifest  PATH   YAML
//   policy    SINCE  NUMBERS OF MANIFESTS  [PARTITION  QOS]...
//   cut
#include "conf/policy_history.hpp"

#include <fmt/format.h>

#include "base/fields.hpp"
#include "base/numbers.hpp"
#include "base/text.hpp"
#include "conf/policy_reader.hpp"

namespace cohort {
namespace {

constexpr std::string_view kHistorySignature = "slurm-cohort history 1";
constexpr std::size_t kMostHistoryBytes = std::size_t{256} << 20;

// Nothing if the fields are damaged.
std::optional<PolicyHistory::Version> parseVersion(std::string_view fields, std::size_t manifests) {
  const std::optional<Time> since = parseNumber<Time>(takeField(fields, "\t"));
  if (!since) return std::nullopt;
  PolicyHistory::Version version{*since};
  for (std::string_view numbers = takeField(fields, "\t"); !numbers.empty();) {
    version.manifests.push_back(parseNumber<std::size_t>(takeField(numbers, ",")).value_or(manifests));
    if (version.manifests.back() >= manifests) return std::nullopt;
  }
  while (!fields.empty()) {
    const std::string partition(takeField(fields, "\t"));
    version.qosOfPartition[partition] = takeField(fields, "\t");
  }
  return version;
}

}  // namespace

PolicyHistory PolicyHistory::parse(const InputFile& file) {
  std::string_view lines = file.text;
  if (takeField(lines, "\n") != kHistorySignature)
    throw InputError(file.path, 1, "this is no history of policies");
  PolicyHistory history;
  for (long number = 2; !lines.empty(); ++number) {
    std::string_view fields = takeField(lines, "\n");
    const std::string_view kind = takeField(fields, "\t");
    if (kind == "cut") history.isCut_ = true;
    if (kind == "manifest")
      history.manifests_.push_back({std::string(takeField(fields, "\t")), std::string(fields)});
    if (kind != "policy") continue;
    std::optional<Version> version = parseVersion(fields, history.manifests_.size());
    if (!version) throw InputError(file.path, number, "the line is damaged");
    history.versions_.push_back(std::move(*version));
  }
  return history;
}

PolicyHistory PolicyHistory::read(const std::filesystem::path& path) {
  return parse(readInput(path, kMostHistoryBytes));
}

bool PolicyHistory::add(Time since, const std::vector<InputFile>& manifests,
                        const std::map<std::string, std::string>& qosOfPartition) {
  std::map<std::string, std::size_t> numbers;
  for (std::size_t i = 0; i < manifests_.size(); ++i)
    numbers[manifests_[i].path + '\t' + manifests_[i].text] = i;
  Version version{since, {}, qosOfPartition};
  for (const auto& [path, text] : manifests) {
    const auto [entry, isNew] = numbers.try_emplace(printable(path) + '\t' + text, manifests_.size());
    if (isNew) manifests_.push_back({printable(path), text});
    version.manifests.push_back(entry->second);
  }
  if (!versions_.empty()) {
    const Version& last = versions_.back();
    if (last.manifests == version.manifests && last.qosOfPartition == qosOfPartition) return false;
    version.since = std::max(since, last.since);  // The clock may have been set back.
  }
  versions_.push_back(std::move(version));
  return true;
}

std::vector<InputFile> PolicyHistory::manifestsOf(const Version& version) const {
  std::vector<InputFile> files;
  files.reserve(version.manifests.size());
  for (const std::size_t number : version.manifests) files.push_back(manifests_[number]);
  return files;
}

Policy PolicyHistory::policyOf(const Version& version) const {
  Policy policy = version.manifests.empty() ? Policy() : parseAcceptedPolicy(manifestsOf(version)).policy;
  adoptCohorts(policy, version.qosOfPartition);
  return policy;
}

std::string PolicyHistory::text(std::size_t count) const {
  std::string text =
      fmt::format("{}\n{}", kHistorySignature, isCut_ || count < versions_.size() ? "cut\n" : "");
  std::map<std::size_t, std::size_t> written;
  for (const Version& version : std::span(versions_).last(std::min(count, versions_.size()))) {
    std::vector<std::size_t> numbers;
    for (const std::size_t number : version.manifests) {
      const auto [entry, isNew] = written.try_emplace(number, written.size());
      if (isNew) text += fmt::format("manifest\t{}\t{}\n", manifests_[number].path, manifests_[number].text);
      numbers.push_back(entry->second);
    }
    text += fmt::format("policy\t{}\t{}", version.since, fmt::join(numbers, ","));
    for (const auto& [partition, qos] : version.qosOfPartition)
      text += fmt::format("\t{}\t{}", partition, qos);
    text += '\n';
  }
  return text;
}

}  // namespace cohort
