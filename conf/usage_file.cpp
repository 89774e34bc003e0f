#include "conf/usage_file.hpp"

#include <fmt/format.h>
#include <zlib.h>

#include "base/fields.hpp"
#include "base/text.hpp"
#include "conf/state_fields.hpp"

namespace cohort {
namespace {

constexpr std::string_view kUsageSignature = "slurm-cohort usage ";
constexpr std::string_view kUsageVersion = "1";

std::string checksumOf(std::string_view text) {
  return fmt::format("{:08x}", crc32_z(0, reinterpret_cast<const Bytef*>(text.data()), text.size()));
}

}  // namespace

std::string usageText(const History& history) {
  const std::string json = historyJson(history) + '\n';
  return fmt::format("{}{} {}\n{}", kUsageSignature, kUsageVersion, checksumOf(json), json);
}

History parseUsage(const InputFile& file) {
  std::string_view rest = file.text;
  if (!rest.starts_with(kUsageSignature)) throw InputError(file.path, 1, "this is no history of usage");
  rest.remove_prefix(kUsageSignature.size());
  if (const std::string_view version = takeField(rest, " "); version != kUsageVersion)
    throw InputError(file.path, 1,
                     fmt::format("the format's version is {}, and not {}", quoted(version), kUsageVersion));
  const std::string_view checksum = takeField(rest, "\n");
  if (checksum != checksumOf(rest)) throw InputError(file.path, 1, "the file is damaged");

  const InputFile json{file.path, std::string(rest)};
  Warnings ignored;
  return readHistory(parseJson(json, [](std::string_view, const Value&) {}), ignored);
}

}  // namespace cohort
