// Gives names dense indices, in the order of their first mention.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace cohort::core {

using ResourceId = int;
using FlavorId = int;  // The index in Policy::flavors.

class Names {
 public:
  int add(std::string_view name) {
    if (const auto known = find(name)) return *known;
    names_.emplace_back(name);
    return indices_[names_.back()] = size() - 1;
  }
  std::optional<int> find(std::string_view name) const {
    const auto found = indices_.find(name);
    return found == indices_.end() ? std::nullopt : std::optional(found->second);
  }
  const std::string& operator[](int index) const { return names_[index]; }
  int size() const { return static_cast<int>(names_.size()); }

 private:
  std::vector<std::string> names_;
  std::map<std::string, int, std::less<>> indices_;
};

}  // namespace cohort::core
