// A YAML or JSON document as a small tree that remembers where each value stood, and typed access to it.
// Every accessor throws InputError, naming the file, the line and the field, if the value will not do.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/input.hpp"

namespace cohort {

constexpr int kMostDepth = 64;

// One spelling of an enumerated field.
template <typename T>
struct Word {
  std::string_view name;
  T value;
};

// Points at the path of the InputFile that it came from, which has to outlive it.
struct Value {
  enum class Kind : std::uint8_t { Null, Scalar, List, Map };

  Kind kind = Kind::Null;
  int line = 1;
  const std::string* file = nullptr;
  std::string key;  // Within a map.
  std::string scalar;
  std::vector<Value> children;

  std::string where() const;
  // On one line, without comments or aliases.
  std::string yaml() const;
  [[noreturn]] void fail(const std::string& cause) const;

  const std::string& text() const;
  std::int64_t integer(std::int64_t least, std::int64_t most) const;
  bool boolean() const;
  // The names of a host list, or of a list of host lists.
  std::vector<std::string> hosts() const;
  // Null counts as empty.
  const std::vector<Value>& list() const;
  const std::vector<Value>& map() const;

  template <typename Words>
  auto oneOf(const Words& words) const {
    std::vector<std::string_view> names;
    for (const auto& word : words) {
      if (word.name == text()) return word.value;
      names.push_back(word.name);
    }
    failChoice(names);
  }
  [[noreturn]] void failChoice(std::span<const std::string_view> names) const;
};

// Says each thing once, at the first place where it applies.
class Warnings {
 public:
  void add(const Value& at, const std::string& cause);
  std::vector<std::string> lines() const;

 private:
  struct Entry {
    std::string line;
    int repeats = 0;
  };

  std::vector<Entry> entries_;
  std::map<std::string, std::size_t> byCause_;
};

// The fields of a map. A field that is null counts as absent. Names must outlive this object.
class Fields {
 public:
  explicit Fields(const Value& map);

  const Value* find(std::string_view name);
  const Value& need(std::string_view name);
  // An absent field reads as an empty list or map.
  const Value& orEmpty(std::string_view name);

  template <typename Words, typename T>
  void choose(std::string_view name, const Words& words, T& target) {
    if (const Value* value = find(name)) target = value->oneOf(words);
  }

  // Fails at a field that nobody asked for.
  void refuseOthers() const;
  // Warns of every field that nobody asked for. `foreign` are those that only Kubernetes has a use for.
  void finish(Warnings& warnings, std::initializer_list<std::string_view> foreign = {}) const;

 private:
  const Value& map_;
  std::vector<std::string_view> asked_;
  std::size_t found_ = 0;
};

// The documents of a YAML file, with aliases and merge keys applied. Empty documents are left out.
// `budget` is the number of values that may yet be made, and is reduced by those made here.
std::vector<Value> parseYaml(const InputFile& file, std::int64_t& budget);

// A JSON object. The items of its lists are handed to `onItem` one at a time and are not kept.
Value parseJson(const InputFile& file,
                const std::function<void(std::string_view list, const Value& item)>& onItem);

}  // namespace cohort
