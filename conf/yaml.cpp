// Builds Values from yaml-cpp's events. Its own tree is of no use inside slurmctld: it bounds neither
// depth nor what aliases expand to, lets a key appear twice, and knows no merge keys.
#include <fmt/format.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <set>
#include <sstream>

#include "base/fields.hpp"
#include "base/text.hpp"
#include "conf/document.hpp"

namespace cohort {
namespace {

using Kind = Value::Kind;

// yaml-cpp reads a whole bracketed collection before its first event, so that is too late to refuse it.
void checkBrackets(const InputFile& file, std::int64_t budget) {
  constexpr int kMostOpen = 1000;  // Generous, since brackets in comments and strings count too.
  int open = 0;
  long line = 1;
  for (const char letter : file.text) {
    if (letter == '\n') ++line;
    if (letter == '[' || letter == '{') ++open;
    if (letter == ']' || letter == '}') open = std::max(0, open - 1);
    if (std::string_view("[]{},:").find(letter) != std::string_view::npos) --budget;
    if (open > kMostOpen) {
      throw InputError(file.path, line, fmt::format("nested deeper than the limit of {} levels", kMostDepth));
    }
    if (budget < 0) throw InputError(file.path, line, "the policy has more values than the limit allows");
  }
}

// Refuses a key that appears twice, and replaces `<<` by the fields that the map does not set itself.
void settleKeys(Value& map) {
  std::set<std::string> keys;
  std::vector<Value> sources;
  for (Value& field : map.children) {
    if (field.key != "<<") {
      if (!keys.insert(field.key).second) {
        field.fail(
            fmt::format("the field {} appears twice{}", quoted(field.key),
                        field.key == "apiVersion" || field.key == "kind" ? "; is a '---' missing?" : ""));
      }
    } else if (field.kind == Kind::List) {
      std::ranges::move(field.children, std::back_inserter(sources));
    } else {
      sources.push_back(field);
    }
  }
  std::erase_if(map.children, [](const Value& field) { return field.key == "<<"; });
  for (const Value& source : sources) {
    for (const Value& field : source.map()) {
      if (keys.insert(field.key).second) map.children.push_back(field);
    }
  }
}

// YAML's own errors rarely name the invisible character that caused them.
std::string hintAt(std::string_view text, int line) {
  for (int number = 1; number <= line && !text.empty(); ++number) {
    const std::string_view each = takeField(text, "\n");
    if (number < line - 1) continue;
    if (each.substr(0, each.find_first_not_of(" \t")).find('\t') != std::string_view::npos)
      return "; indent with spaces, not tabs";
    if (each.find("\u00a0") != std::string_view::npos) return "; replace the no-break space with a plain one";
    if (each.starts_with("```")) return "; remove the lines of backticks";
  }
  return "";
}

class YamlBuilder : public YAML::EventHandler {
 public:
  YamlBuilder(const InputFile& file, std::int64_t& budget) : file_(file), budget_(budget) {}

  std::vector<Value> takeDocuments() { return std::move(documents_); }

  void OnDocumentStart(const YAML::Mark& mark) override {
    // At a stray comma yaml-cpp reports empty documents for ever.
    if (mark.pos == documentStart_) make(Kind::Null, mark).fail("unexpected character");
    documentStart_ = mark.pos;
    anchors_.clear();
  }
  void OnDocumentEnd() override {}

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override { add(make(Kind::Null, mark), anchor); }
  void OnScalar(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                const std::string& text) override {
    Value value = make(Kind::Scalar, mark);
    value.scalar = text;
    add(std::move(value), anchor);
  }
  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const Value here = make(Kind::Null, mark);
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end()) here.fail("an alias refers to a value that contains it");
    charge(found->second, open_.size(), here);
    add(found->second, YAML::NullAnchor);
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    open_.push_back({make(Kind::List, mark), anchor});
  }
  void OnSequenceEnd() override { close(); }
  void OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    open_.push_back({make(Kind::Map, mark), anchor});
  }
  void OnMapEnd() override {
    settleKeys(open_.back().value);
    close();
  }

 private:
  struct Open {
    Value value;
    YAML::anchor_t anchor;
    std::optional<Value> key;  // Of a map, while its value is awaited.
  };

  Value make(Kind kind, const YAML::Mark& mark) {
    Value value{kind, std::max(mark.line, 0) + 1, &file_.path};
    charge(value, open_.size(), value);
    return value;
  }

  // Pays for one more copy of a value.
  void charge(const Value& value, std::size_t depth, const Value& at) {
    if (depth > kMostDepth) at.fail(fmt::format("nested deeper than the limit of {} levels", kMostDepth));
    budget_ -= static_cast<std::int64_t>(1 + (value.key.size() + value.scalar.size()) / 64);
    if (budget_ < 0) at.fail("the policy has more values than the limit allows, with its aliases expanded");
    for (const Value& child : value.children) charge(child, depth + 1, at);
  }

  void close() {
    Open last = std::move(open_.back());
    open_.pop_back();
    add(std::move(last.value), last.anchor);
  }

  void add(Value value, YAML::anchor_t anchor) {
    if (anchor != YAML::NullAnchor) {
      charge(value, open_.size(), value);
      anchors_[anchor] = value;
    }
    if (open_.empty()) {
      if (value.kind != Kind::Null) documents_.push_back(std::move(value));
      return;
    }
    Open& parent = open_.back();
    if (parent.value.kind == Kind::Map && !parent.key) {
      if (!value.children.empty())
        value.fail("a field's name must be plain text; is this an unfilled template?");
      parent.key = std::move(value);
      return;
    }
    if (parent.key) {
      value.key = std::move(parent.key->scalar);
      value.line = parent.key->line;
      parent.key.reset();
    }
    parent.value.children.push_back(std::move(value));
  }

  const InputFile& file_;
  std::int64_t& budget_;
  int documentStart_ = -1;
  std::vector<Open> open_;
  std::map<YAML::anchor_t, Value> anchors_;
  std::vector<Value> documents_;
};

}  // namespace

std::vector<Value> parseYaml(const InputFile& file, std::int64_t& budget) {
  checkBrackets(file, budget);
  YamlBuilder builder(file, budget);
  try {
    std::string text = file.text;
    // A lone CR ends a line in YAML, but not for yaml-cpp.
    if (text.find('\n') == std::string::npos) std::ranges::replace(text, '\r', '\n');
    std::istringstream stream(std::move(text));
    YAML::Parser parser(stream);
    while (parser.HandleNextDocument(builder)) {
    }
  } catch (const YAML::Exception& error) {
    const int line = std::max(error.mark.line, 0) + 1;
    throw InputError(file.path, line, "not valid YAML: " + printable(error.msg) + hintAt(file.text, line));
  }
  return builder.takeDocuments();
}

}  // namespace cohort
