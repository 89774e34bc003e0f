// Builds Values from nlohmann's events, so that they know their lines and a long list is never held whole.
#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "conf/document.hpp"

namespace cohort {
namespace {

using Kind = Value::Kind;
using OnItem = std::function<void(std::string_view, const Value&)>;

// Walks the text and counts the lines that it passes.
struct Cursor {
  using iterator_category = std::input_iterator_tag;
  using value_type = char;
  using difference_type = std::ptrdiff_t;
  using pointer = const char*;
  using reference = const char&;

  const char* at;
  int* line;

  const char& operator*() const { return *at; }
  Cursor& operator++() {
    if (*at++ == '\n') ++*line;
    return *this;
  }
  bool operator==(const Cursor&) const = default;
};

class JsonBuilder final : public nlohmann::json_sax<nlohmann::json> {
 public:
  JsonBuilder(const InputFile& file, const OnItem& onItem) : file_(file), onItem_(onItem) {}

  Value parse() {
    const char* text = file_.text.data();
    nlohmann::json::sax_parse(Cursor{text, &line_}, Cursor{text + file_.text.size(), &line_}, this);
    return std::move(root_);
  }

  bool null() override { return add(Kind::Null, ""); }
  bool boolean(bool value) override { return add(Kind::Scalar, value ? "true" : "false"); }
  bool number_integer(number_integer_t value) override { return add(Kind::Scalar, fmt::to_string(value)); }
  bool number_unsigned(number_unsigned_t value) override { return add(Kind::Scalar, fmt::to_string(value)); }
  bool number_float(number_float_t /*value*/, const string_t& text) override {
    return add(Kind::Scalar, text);
  }
  bool string(string_t& text) override { return add(Kind::Scalar, text); }
  bool binary(binary_t& /*bytes*/) override { return false; }

  bool start_object(std::size_t /*size*/) override { return open(Kind::Map); }
  bool end_object() override { return close(); }
  bool start_array(std::size_t /*size*/) override { return open(Kind::List); }
  bool end_array() override { return close(); }
  bool key(string_t& name) override {
    append().key = name;
    return true;
  }

  bool parse_error(std::size_t /*position*/, const std::string& /*token*/,
                   const nlohmann::json::exception& error) override {
    std::string_view cause = error.what();
    if (const std::size_t start = cause.find(": "); start != std::string_view::npos)
      cause.remove_prefix(start + 2);
    throw InputError(file_.path, line_, "not valid JSON: " + printable(cause.substr(0, 200)));
  }

 private:
  static constexpr int kMostValuesInItem = 2'000'000;

  Value& append() {
    if (++held_ > kMostValuesInItem) {
      throw InputError(file_.path, line_, fmt::format("more than {} values in one entry", kMostValuesInItem));
    }
    return open_.back()->children.emplace_back(Value{Kind::Null, line_, &file_.path});
  }

  // Where the next value goes. In a map, its key has made the place already.
  Value& next() {
    if (open_.empty()) return root_ = {Kind::Null, line_, &file_.path};
    return open_.back()->kind == Kind::Map ? open_.back()->children.back() : append();
  }

  bool add(Kind kind, std::string text) {
    Value& value = next();
    value.kind = kind;
    value.scalar = std::move(text);
    return handOver();
  }

  bool open(Kind kind) {
    Value& value = next();
    if (open_.size() >= kMostDepth)
      value.fail(fmt::format("nested deeper than the limit of {} levels", kMostDepth));
    value.kind = kind;
    value.children.reserve(open_.size() == 2 ? 12 : 3);
    open_.push_back(&value);
    return true;
  }

  bool close() {
    open_.pop_back();
    return handOver();
  }

  bool handOver() {
    if (open_.size() == 2 && open_.back()->kind == Kind::List) {
      Value& list = *open_.back();
      onItem_(list.key, list.children.back());
      list.children.clear();
      held_ = static_cast<std::int64_t>(root_.children.size());
    }
    return true;
  }

  const InputFile& file_;
  const OnItem& onItem_;
  int line_ = 1;
  std::int64_t held_ = 0;
  Value root_;
  std::vector<Value*> open_;
};

}  // namespace

Value parseJson(const InputFile& file, const OnItem& onItem) { return JsonBuilder(file, onItem).parse(); }

}  // namespace cohort
