#include "conf/published.hpp"

#include <fmt/format.h>
#include <zlib.h>

#include <vector>

#include "base/fields.hpp"
#include "base/numbers.hpp"

namespace cohort {
namespace {

constexpr uLongf kMostBytes = uLongf{256} << 20;

}  // namespace

// The text's size comes first, since zlib wants the room beforehand.
std::string publishedItem(std::string_view name, std::string_view text) {
  uLongf size = compressBound(text.size());
  std::vector<Bytef> deflated(size);
  if (compress(deflated.data(), &size, reinterpret_cast<const Bytef*>(text.data()), text.size()) != Z_OK)
    throw std::bad_alloc();
  deflated.resize(size);
  return fmt::format("{}={}:{:02x}", name, text.size(), fmt::join(deflated, ""));
}

std::string withoutPublished(std::string_view parameters) {
  std::vector<std::string_view> own;
  while (!parameters.empty()) {
    const std::string_view item = takeField(parameters, ",");
    const std::string_view name = item.substr(0, item.find('='));
    if (name != kPublishedPolicies && name != kPublishedObservation) own.push_back(item);
  }
  return fmt::to_string(fmt::join(own, ","));
}

std::optional<InputFile> findPublished(std::string_view parameters, std::string_view name) {
  while (!parameters.empty()) {
    std::string_view item = takeField(parameters, ",");
    if (takeField(item, "=") != name) continue;
    uLongf size = std::min(parseNumber<uLongf>(takeField(item, ":")).value_or(0), kMostBytes);
    std::vector<Bytef> deflated;
    for (; item.size() >= 2; item.remove_prefix(2))
      deflated.push_back(parseNumber<Bytef>(item.substr(0, 2), 16).value_or(0));
    InputFile file{fmt::format("slurmctld's {}", name), std::string(size, '\0')};
    if (uncompress(reinterpret_cast<Bytef*>(file.text.data()), &size, deflated.data(), deflated.size()) !=
        Z_OK) {
      throw InputError(file.path, 1, "the text is damaged");
    }
    return file;
  }
  return std::nullopt;
}

}  // namespace cohort
