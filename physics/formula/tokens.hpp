// Splits the text of a formula into numbers, names and symbols.
#pragma once

#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace dispatch {

/// A mistake in a formula. The message is whole sentences, and does not repeat the place.
class FormulaError : public std::runtime_error {
 public:
  FormulaError(std::size_t offset, const std::string& message)
      : std::runtime_error(message), offset_(offset) {}
  /// Bytes from the start of the formula to the mistake.
  std::size_t offset() const { return offset_; }

 private:
  std::size_t offset_;
};

struct Token {
  enum class Kind { number, name, symbol, end };
  Kind kind = Kind::end;
  std::string_view text;
  std::size_t offset = 0;
  double number = 0;
};

/// The tokens borrow from `text`, and the last is `end`. Throws FormulaError.
std::vector<Token> tokenize(std::string_view text);

/// The length of the µ that `text` begins with, in either of its encodings, or 0.
std::size_t micro_sign_bytes(std::string_view text);

/// Whether a formula would read `text` as one name.
bool is_name(std::string_view text);

}  // namespace dispatch
