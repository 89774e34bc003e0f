#include "conf/document.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/numbers.hpp"
#include "base/text.hpp"
#include "topology/hostlist.hpp"

namespace cohort {
namespace {

constexpr std::size_t kMostWarnings = 200;

std::string subject(const Value& value) { return value.key.empty() ? "this value" : quoted(value.key); }

[[noreturn]] void failKind(const Value& value, std::string_view wanted) {
  std::string found = "empty";
  if (value.kind == Value::Kind::Scalar) found = quoted(value.scalar);
  if (value.kind == Value::Kind::List) found = "a list";
  if (value.kind == Value::Kind::Map) found = "a mapping";
  value.fail(fmt::format("{} must be {}, but is {}", subject(value), wanted, found));
}

// In double quotes, with what YAML would not read back escaped.
std::string quotedScalar(std::string_view text) {
  std::string escaped;
  for (const char letter : text)
    escaped.append(letter == '"' || letter == '\\' ? "\\" : "").push_back(letter);
  return '"' + printable(escaped) + '"';
}

}  // namespace

std::string Value::where() const { return fmt::format("{}:{}", *file, line); }

std::string Value::yaml() const {
  if (kind == Kind::Null) return "~";
  if (kind == Kind::Scalar) return quotedScalar(scalar);
  std::vector<std::string> items;
  items.reserve(children.size());
  for (const Value& child : children)
    items.push_back((kind == Kind::Map ? quotedScalar(child.key) + ": " : "") + child.yaml());
  return kind == Kind::Map ? fmt::format("{{{}}}", fmt::join(items, ", "))
                           : fmt::format("[{}]", fmt::join(items, ", "));
}

void Value::fail(const std::string& cause) const { throw InputError(*file, line, cause); }

const std::string& Value::text() const {
  if (kind != Kind::Scalar) failKind(*this, "a single value");
  return scalar;
}

std::int64_t Value::integer(std::int64_t least, std::int64_t most) const {
  std::optional<std::int64_t> number = parseNumber<std::int64_t>(scalar);
  if (!number) {
    const auto real = parseNumber<double>(scalar);  // Some programs write every number as 8.0 or 1e+06.
    if (!real || *real != std::floor(*real)) failKind(*this, "a whole number");
    if (std::abs(*real) > 0x1p62) failKind(*this, fmt::format("from {} to {}", least, most));
    number = static_cast<std::int64_t>(*real);
  }
  if (*number < least || *number > most) failKind(*this, fmt::format("from {} to {}", least, most));
  return *number;
}

bool Value::boolean() const {
  const std::string word = lowercase(scalar);
  if (word == "true" || word == "yes" || word == "on") return true;
  if (word == "false" || word == "no" || word == "off") return false;
  failKind(*this, "true or false");
}

std::vector<std::string> Value::hosts() const {
  std::string joined = kind == Kind::List ? "" : text();
  for (const Value& item : children) joined += (joined.empty() ? "" : ",") + item.text();
  try {
    return expandHostlist(joined);
  } catch (const std::invalid_argument& error) {
    fail(printable(error.what()));
  }
}

const std::vector<Value>& Value::list() const {
  if (kind != Kind::List && kind != Kind::Null) failKind(*this, "a list");
  return children;
}

const std::vector<Value>& Value::map() const {
  if (kind != Kind::Map && kind != Kind::Null) failKind(*this, "a mapping of fields");
  return children;
}

void Value::failChoice(std::span<const std::string_view> names) const {
  fail(fmt::format("{} must be one of {}, but is {}{}", subject(*this), fmt::join(names, ", "),
                   quoted(scalar), didYouMean(scalar, names)));
}

void Warnings::add(const Value& at, const std::string& cause) {
  const bool full = entries_.size() >= kMostWarnings && !byCause_.contains(cause);
  const std::string said = full ? "further warnings are left out" : cause;
  const auto [entry, isNew] = byCause_.try_emplace(said, entries_.size());
  if (isNew) {
    entries_.push_back({fmt::format("{}: {}", at.where(), said)});
  } else {
    ++entries_[entry->second].repeats;
  }
}

std::vector<std::string> Warnings::lines() const {
  std::vector<std::string> lines;
  lines.reserve(entries_.size());
  for (const auto& [line, repeats] : entries_) {
    lines.push_back(repeats == 0 ? line : fmt::format("{} (and {} more)", line, repeats));
  }
  return lines;
}

Fields::Fields(const Value& map) : map_(map) {
  map.map();
  asked_.reserve(32);
}

const Value* Fields::find(std::string_view name) {
  asked_.push_back(name);
  const auto field = std::ranges::find(map_.children, name, &Value::key);
  if (field == map_.children.end()) return nullptr;
  ++found_;
  return field->kind == Value::Kind::Null ? nullptr : &*field;
}

const Value& Fields::need(std::string_view name) {
  if (const Value* value = find(name)) return *value;
  for (const Value& field : map_.children) {
    if (field.key == name) field.fail(fmt::format("'{}' has no value", name));
    if (std::ranges::count(asked_, field.key) > 0) continue;
    if (const std::string hint = didYouMean(field.key, {&name, 1}); !hint.empty()) {
      field.fail(fmt::format("unknown field {}{}", quoted(field.key), hint));
    }
  }
  map_.fail(fmt::format("the field '{}' is missing", name));
}

const Value& Fields::orEmpty(std::string_view name) {
  static const Value kNull;
  const Value* value = find(name);
  return value != nullptr ? *value : kNull;
}

void Fields::refuseOthers() const {
  for (const Value& field : map_.children) {
    if (std::ranges::count(asked_, field.key) > 0) continue;
    const std::string hint = didYouMean(field.key, asked_);
    field.fail(
        fmt::format("unknown field {}{}", quoted(field.key),
                    hint.empty() ? fmt::format("; the fields are {}", fmt::join(asked_, ", ")) : hint));
  }
}

void Fields::finish(Warnings& warnings, std::initializer_list<std::string_view> foreign) const {
  if (found_ == map_.children.size()) return;
  for (const Value& field : map_.children) {
    if (std::ranges::count(asked_, field.key) > 0) continue;
    if (std::ranges::count(foreign, field.key) > 0) {
      warnings.add(field, fmt::format("'{}' has no meaning in Slurm and is ignored", field.key));
    } else {
      warnings.add(field, fmt::format("unknown field {} is ignored{}", quoted(field.key),
                                      didYouMean(field.key, asked_)));
    }
  }
}

}  // namespace cohort
