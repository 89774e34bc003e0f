// The warnings of an audit. Only the audit's own files include this.
#pragma once

#include <fmt/format.h>

#include <map>
#include <string>
#include <vector>

#include "conf/policy_reader.hpp"

namespace cohort {

// One mistake may be repeated in a thousand queues, so each kind of warning is cut short.
class Findings {
 public:
  static constexpr std::size_t kMostOfOneKind = 10;

  explicit Findings(const Origins& origins) : origins_(origins) {}

  // `manifest` is a key of the origins. One that is absent stands for the policy as a whole.
  template <typename... Arguments>
  void add(const std::string& manifest, fmt::format_string<Arguments...> cause, Arguments&&... arguments) {
    Kind& kind = kinds_[fmt::string_view(cause).data()];
    if (++kind.count > kMostOfOneKind) return;
    kind.lastLine = lines_.size();
    lines_.push_back(where(manifest) + ": " + fmt::format(cause, std::forward<Arguments>(arguments)...));
  }

  std::vector<std::string> lines() const {
    std::vector<std::string> lines = lines_;
    for (const auto& [cause, kind] : kinds_) {
      if (kind.count > kMostOfOneKind)
        lines[kind.lastLine] += fmt::format(" (and {} more like it)", kind.count - kMostOfOneKind);
    }
    return lines;
  }

 private:
  struct Kind {
    std::size_t count = 0;
    std::size_t lastLine = 0;
  };

  std::string where(const std::string& manifest) const {
    if (const auto found = origins_.find(manifest); found != origins_.end()) return found->second;
    if (origins_.empty()) return "cohort.yaml:1";
    const std::string& any = origins_.begin()->second;
    return any.substr(0, any.rfind(':')) + ":1";
  }

  const Origins& origins_;
  std::map<const char*, Kind> kinds_;
  std::vector<std::string> lines_;
};

inline std::string keyOf(const ClusterQueue& queue) { return "ClusterQueue/" + queue.name; }

}  // namespace cohort
