#include "conf/published.hpp"

#include <fmt/format.h>
#include <yaml-cpp/binary.h>
#include <zlib.h>

#include <vector>

#include "base/fields.hpp"
#include "base/numbers.hpp"

namespace cohort {
namespace {

constexpr uLongf kMostPublishedBytes = uLongf{256} << 20;

}  // namespace

// The text's size comes first, since zlib wants the room beforehand.
std::string publishedItem(std::string_view name, std::string_view text) {
  uLongf size = compressBound(text.size());
  std::vector<Bytef> deflated(size);
  if (compress(deflated.data(), &size, reinterpret_cast<const Bytef*>(text.data()), text.size()) != Z_OK)
    throw std::bad_alloc();
  return fmt::format("{}={}:{}", name, text.size(), YAML::EncodeBase64(deflated.data(), size));
}

std::string withoutPublished(std::string_view parameters) {
  std::vector<std::string_view> own;
  while (!parameters.empty()) {
    const std::string_view item = takeField(parameters, ",");
    if (!item.starts_with("cohort_")) own.push_back(item);
  }
  return fmt::to_string(fmt::join(own, ","));
}

std::optional<InputFile> findPublished(std::string_view parameters, std::string_view name) {
  while (!parameters.empty()) {
    std::string_view item = takeField(parameters, ",");
    if (takeField(item, "=") != name) continue;
    uLongf size = std::min(parseNumber<uLongf>(takeField(item, ":")).value_or(0), kMostPublishedBytes);
    const std::vector<Bytef> deflated = YAML::DecodeBase64(std::string(item));
    InputFile file{fmt::format("slurmctld's {}", name), std::string(size, '\0')};
    if (uncompress(reinterpret_cast<Bytef*>(file.text.data()), &size, deflated.data(), deflated.size()) !=
        Z_OK) {
      throw InputError(file.path, 1, "the text is damaged");
    }
    return file;
  }
  return std::nullopt;
}

// Without regard to their order, which does not change a policy's meaning.
std::string checksumOf(const std::vector<InputFile>& manifests) {
  uLong sum = 0;
  for (const InputFile& manifest : manifests)
    sum += crc32_z(0, reinterpret_cast<const Bytef*>(manifest.text.data()), manifest.text.size());
  return fmt::format("{:x}", sum);
}

}  // namespace cohort
