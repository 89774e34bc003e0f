#include "cli/diff/edits.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "conf/document.hpp"

namespace cohort {
namespace {

using FlatFields = std::map<std::string, std::string>;

const Value* childOf(const Value& map, std::string_view key) {
  const auto child = std::ranges::find(map.children, key, &Value::key);
  return child == map.children.end() ? nullptr : &*child;
}

// A list shows the order of its items, which matters among flavors, and an item goes by its name if it has
// one.
void flatten(const Value& value, const std::string& path, FlatFields& fields) {
  if (value.kind == Value::Kind::Scalar) fields[path] = value.scalar;
  for (std::size_t i = 0; i < value.children.size(); ++i) {
    const Value& child = value.children[i];
    if (value.kind == Value::Kind::Map) {
      if (child.key != "name" || !path.ends_with(']'))
        flatten(child, path + (path.empty() ? "" : ".") + child.key, fields);
      continue;
    }
    const Value* name = child.kind == Value::Kind::Scalar ? &child : childOf(child, "name");
    if (name != nullptr) fields[path] += (i == 0 ? "" : ",") + name->scalar;
    if (name != &child)
      flatten(child, path + "[" + (name != nullptr ? name->scalar : std::to_string(i)) + "]", fields);
  }
}

std::map<std::string, FlatFields> flattened(const std::vector<InputFile>& manifests) {
  std::map<std::string, FlatFields> all;
  for (const InputFile& file : manifests) {
    std::int64_t budget = INT32_MAX;
    for (const Value& document : parseYaml(file, budget)) {
      FlatFields head;
      FlatFields body;
      for (const Value& field : document.children) {
        const bool isHead = field.key == "apiVersion" || field.key == "kind" || field.key == "metadata";
        flatten(field, field.key == "spec" ? "" : field.key, isHead ? head : body);
      }
      const bool isUnique = head["kind"] == "Settings" || head["kind"] == "Configuration";
      all[head["kind"] + (isUnique ? "" : " " + head["metadata.name"])].merge(body);
    }
  }
  // These two have their defaults where they are absent.
  all.try_emplace("Settings");
  all.try_emplace("Configuration");
  return all;
}

template <typename Map>
std::set<std::string> keysOfBoth(const Map& a, const Map& b) {
  std::set<std::string> keys;
  for (const Map* map : {&a, &b}) {
    for (const auto& entry : *map) keys.insert(entry.first);
  }
  return keys;
}

std::optional<std::string> valueIn(const FlatFields& fields, const std::string& field) {
  return fields.contains(field) ? std::optional(fields.at(field)) : std::nullopt;
}

}  // namespace

std::vector<Edit> editsBetween(const std::vector<InputFile>& before, const std::vector<InputFile>& after) {
  const auto old = flattened(before);
  const auto fresh = flattened(after);
  std::vector<Edit> edits;
  for (const std::string& manifest : keysOfBoth(old, fresh)) {
    if (!old.contains(manifest) || !fresh.contains(manifest)) {
      Edit& edit = edits.emplace_back(Edit{manifest});
      (old.contains(manifest) ? edit.before : edit.after) = manifest;
      continue;
    }
    for (const std::string& field : keysOfBoth(old.at(manifest), fresh.at(manifest))) {
      Edit edit{manifest, field, valueIn(old.at(manifest), field), valueIn(fresh.at(manifest), field)};
      if (edit.before != edit.after) edits.push_back(std::move(edit));
    }
  }
  return edits;
}

}  // namespace cohort
