#include "physics/formula/tokens.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <utility>

namespace dispatch {
namespace {

constexpr std::string_view kSpaces = " \t\r\n";

/// Longer ones come first, so that `<=` is not read as `<`.
constexpr std::array<std::string_view, 14> kSymbols{"<=", ">=", "==", "!=", "<", ">", "+",
                                                    "-",  "*",  "/",  "^",  "(", ")", ","};

/// How other languages spell an operator, and how a formula does.
constexpr std::array<std::pair<std::string_view, std::string_view>, 7> kForeignSymbols{
    {{"**", "^"}, {"&", "and"}, {"|", "or"}, {"!", "not"}, {"=", "=="}, {"[", "("}, {"]", ")"}}};

bool is_digit(unsigned char letter) { return std::isdigit(letter) != 0; }
bool continues_name(unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; }

Token read_number(std::string_view rest, std::size_t offset) {
  double number = 0;
  const auto [end, error] = std::from_chars(rest.data(), rest.data() + rest.size(), number);
  if (error == std::errc::result_out_of_range) {
    throw FormulaError(offset, "This number is outside the range of double precision.");
  }
  if (error != std::errc{}) throw FormulaError(offset, "Write a number like 12, 0.5 or 1e-3.");
  return {Token::Kind::number, rest.substr(0, end - rest.data()), offset, number};
}

Token read_symbol(std::string_view rest, std::size_t offset) {
  for (const std::string_view symbol : kSymbols) {
    if (rest.starts_with(symbol) && !rest.starts_with("**")) {
      return {Token::Kind::symbol, symbol, offset};
    }
  }
  for (const auto& [foreign, ours] : kForeignSymbols) {
    if (rest.starts_with(foreign)) {
      throw FormulaError(offset, fmt::format("Write `{}` in place of `{}`.", ours, foreign));
    }
  }
  if (std::isprint(static_cast<unsigned char>(rest[0])) == 0) {
    throw FormulaError(offset,
                       "This character is not plain ASCII. If it was pasted, type it again.");
  }
  throw FormulaError(offset, fmt::format("`{}` has no meaning in a formula. The operators are "
                                         "+ - * / ^ < <= > >= == != and or not.",
                                         rest[0]));
}

Token read_token(std::string_view rest, std::size_t offset) {
  if (is_digit(rest[0]) || rest[0] == '.') return read_number(rest, offset);
  const auto length =
      std::ranges::find_if_not(rest.substr(micro_sign_bytes(rest)), continues_name) - rest.begin();
  if (length == 0) return read_symbol(rest, offset);
  return {Token::Kind::name, rest.substr(0, length), offset};
}

}  // namespace

std::vector<Token> tokenize(std::string_view text) {
  std::vector<Token> tokens;
  std::size_t offset = text.find_first_not_of(kSpaces);
  while (offset != std::string_view::npos) {
    tokens.push_back(read_token(text.substr(offset), offset));
    offset = text.find_first_not_of(kSpaces, offset + tokens.back().text.size());
  }
  tokens.push_back({Token::Kind::end, "", text.size()});
  return tokens;
}

std::size_t micro_sign_bytes(std::string_view text) {
  return text.starts_with("\u00B5") || text.starts_with("\u03BC") ? 2 : 0;
}

bool is_name(std::string_view text) {
  return !text.empty() && !is_digit(text[0]) && std::ranges::all_of(text, continues_name);
}

}  // namespace dispatch
