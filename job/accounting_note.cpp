#include "job/accounting_note.hpp"

#include <algorithm>

#include "base/fields.hpp"
#include "base/numbers.hpp"

namespace cohort {
namespace {

constexpr std::string_view kHeld = " held=[";

}  // namespace

std::string accountingNote(const JobNote& note, const std::vector<Holding>& holdings) {
  Resources held;
  for (const Holding& holding : holdings) {
    for (const auto& [name, amount] : holding.resources) {
      if (name.starts_with("gres/") && amount > 0) held[name] += amount;
    }
  }
  std::string list;
  for (const auto& [name, amount] : held)
    list += (list.empty() ? "" : "+") + name + "=" + std::to_string(amount);
  const std::string text = withNote("", note);
  return text.empty() ? text : text + std::string(kHeld) + list + "]";
}

bool isAccountingNote(std::string_view comment) {
  const std::size_t held = comment.find(kHeld);
  return comment.starts_with("cohort/") && held != std::string_view::npos &&
         comment.find(']', held) == comment.size() - 1;
}

Resources gresInAccountingNote(std::string_view comment) {
  Resources held;
  const std::size_t at = comment.find(kHeld);
  if (at == std::string_view::npos) return held;
  comment.remove_prefix(at + kHeld.size());
  for (std::string_view list = takeField(comment, "]"); !list.empty();) {
    std::string_view item = takeField(list, "+");
    const std::string_view name = takeField(item, "=");
    held[std::string(name)] = std::clamp<Amount>(parseNumber<Amount>(item).value_or(0), 0, kMostAmount);
  }
  return held;
}

}  // namespace cohort
