#include "tokens/token_text.hpp"

#include <algorithm>
#include <plainfault/core/error.hpp>
#include <plainfault/core/token.hpp>
#include <vector>

namespace plainfault::tokens {
namespace {

using Outcome = TokenText::Outcome;

/// A few letters stand for a whole name, so a short token could otherwise ask for a vast text.
constexpr std::size_t max_name_bytes = 64 << 10;

/// Reads what TokenWriter wrote. Once it meets damage, every number is 0, which ends every loop.
class TokenReader {
 public:
  TokenReader(std::string_view letters, const SiteTable& sites)
      : letters_(letters), sites_(sites) {}

  TokenText read() {
    const TokenSite* site = find(number());
    std::vector<std::string> values;
    while (const std::uint64_t type = number()) values.push_back(value(type));
    const std::uint16_t expected = checksum_;
    if (number() != expected || damaged_) return {Outcome::damaged, "", letters_.size()};
    if (site == nullptr || outcome_ != Outcome::decoded) return {outcome_, "", position_};
    return {Outcome::decoded, describe(*site, values), position_};
  }

 private:
  std::uint64_t number() {
    std::uint64_t value = 0;
    for (int shift = 0; !damaged_ && shift < 64 && position_ < letters_.size(); shift += 4) {
      const char letter = letters_[position_++];
      checksum_ = detail::add_to_checksum(checksum_, letter);
      const bool last = letter < 'a';
      value |= static_cast<std::uint64_t>(letter - (last ? 'A' : 'a')) << shift;
      if (last) return value;
    }
    damaged_ = true;
    return 0;
  }

  std::int64_t signed_number() {
    const std::uint64_t folded = number();
    return static_cast<std::int64_t>(folded % 2 == 0 ? folded / 2 : ~(folded / 2));
  }

  const TokenSite* find(std::uint64_t id) {
    const TokenSite* site = sites_.find(id);
    if (site == nullptr) outcome_ = Outcome::unknown;
    if (site != nullptr && site->ambiguous) outcome_ = Outcome::ambiguous;
    return site;
  }

  std::string name() {
    const std::uint64_t id = number();
    const TokenSite* site = id != 0 ? find(id) : nullptr;
    std::string text(site != nullptr ? site->format.value_or("") : "");
    name_bytes_ += text.size();
    damaged_ |= name_bytes_ > max_name_bytes;
    for (std::uint64_t left = number(); left != 0 && !damaged_; --left) {
      text += static_cast<char>(number());
    }
    return text;
  }

  /// Holds only the sizes that a shape's text shows.
  struct SentShape {
    ShapeView view() const { return {sizes, rank}; }

    std::size_t rank = 0;
    std::int64_t sizes[max_rank] = {};
  };

  SentShape shape() {
    SentShape sent;
    sent.rank = number();
    for (std::size_t axis = 0; axis < std::min(sent.rank, max_rank); ++axis) {
      sent.sizes[axis] = signed_number();
    }
    return sent;
  }

  void write_operands(const Sink& sink) {
    std::vector<std::pair<std::string, SentShape>> operands;
    for (std::uint64_t left = number(); left != 0 && !damaged_; --left) {
      std::string label = name();
      operands.emplace_back(std::move(label), shape());
    }
    const auto get = [&](std::size_t index) {
      return Operand(operands[index].first, operands[index].second.view());
    };
    detail::write_operands(sink, detail::OperandList::of(operands.size(), get));
  }

  std::string value(std::uint64_t type) {
    std::string text;
    switch (type) {
      case PF_TYPE_SIGNED:
        Value(signed_number()).write(text);
        break;
      case PF_TYPE_UNSIGNED:
      case PF_TYPE_FLOAT32:
      case PF_TYPE_FLOAT64:
      case PF_TYPE_BOOL:
      case PF_TYPE_DTYPE:
        Value::from_bits(static_cast<std::uint32_t>(type), number()).write(text);
        break;
      case PF_TYPE_STRING:
        return name();
      case PF_TYPE_SHAPE:
        Value(shape().view()).write(text);
        break;
      case PF_TYPE_TENSOR: {
        const auto dtype = static_cast<DType>(number());
        const std::string label = name();
        Value(TensorView(label, dtype, shape().view())).write(text);
        break;
      }
      case detail::token_type_own_tensor: {
        const std::string dtype = name();
        const std::string label = name();
        Value(TensorView(label, OwnDType{dtype.c_str()}, shape().view())).write(text);
        break;
      }
      case detail::token_type_operation:
        detail::show(text, detail::as_operation(name()));
        break;
      case detail::token_type_operands:
        write_operands(text);
        break;
      case detail::token_type_nothing:
        break;
      default:
        damaged_ = true;
    }
    return text;
  }

  /// Newlines and tabs in a format are its author's layout, and stay.
  static std::string escaped(std::string_view source) {
    std::string text;
    for (std::size_t end = 0; (end = source.find_first_of("\n\t")) != std::string_view::npos;) {
      write_escaped(text, source.substr(0, end));
      text += source[end];
      source.remove_prefix(end + 1);
    }
    write_escaped(text, source);
    return text;
  }

  static std::string describe(const TokenSite& site, const std::vector<std::string>& texts) {
    std::string text;
    if (site.format) {
      const std::vector<Value> values(texts.begin(), texts.end());
      text = "error: ";
      format_to(text, escaped(*site.format), values.data(), values.size());
      if (site.line != 0) text += '\n';
    }
    if (site.line != 0) {
      detail::write_location(text, escaped(site.function).c_str(), escaped(site.file).c_str(),
                             site.line);
    }
    return text;
  }

  std::string_view letters_;
  const SiteTable& sites_;
  std::size_t position_ = 0;
  std::size_t name_bytes_ = 0;
  std::uint16_t checksum_ = 0;
  bool damaged_ = false;
  Outcome outcome_ = Outcome::decoded;
};

}  // namespace

TokenText decode_token(std::string_view letters, const SiteTable& sites) {
  return TokenReader(letters, sites).read();
}

}  // namespace plainfault::tokens
