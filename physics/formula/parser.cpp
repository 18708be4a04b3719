#include "physics/formula/parser.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace dispatch {
namespace {

/// How tightly an operator holds its operands, loosest first.
enum Binding { kOr, kAnd, kNot, kComparison, kSum, kProduct, kSign, kPower };

struct Infix {
  std::string_view text;
  Operation operation;
  Binding binding;
};

constexpr std::array<Infix, 13> kInfixes{{{"or", Operation::logical_or, kOr},
                                          {"and", Operation::logical_and, kAnd},
                                          {"<", Operation::less, kComparison},
                                          {"<=", Operation::less_equal, kComparison},
                                          {">", Operation::greater, kComparison},
                                          {">=", Operation::greater_equal, kComparison},
                                          {"==", Operation::equal, kComparison},
                                          {"!=", Operation::not_equal, kComparison},
                                          {"+", Operation::add, kSum},
                                          {"-", Operation::subtract, kSum},
                                          {"*", Operation::multiply, kProduct},
                                          {"/", Operation::divide, kProduct},
                                          {"^", Operation::power, kPower}}};

/// Recursive descent by precedence climbing.
class Parser {
 public:
  Parser(std::string_view text, const FormulaScope& scope)
      : tokens_(tokenize(text)), scope_(scope) {}

  Formula whole() {
    Formula formula = expression(kOr);
    if (next().kind != Token::Kind::end) refuse_after_operand();
    return formula;
  }

 private:
  const Token& next() const { return tokens_[position_]; }

  bool accept(std::string_view text) {
    if (next().text != text) return false;
    ++position_;
    return true;
  }

  const Infix* next_infix(int loosest) const {
    const auto* found = std::ranges::find(kInfixes, next().text, &Infix::text);
    return found != kInfixes.end() && found->binding >= loosest ? found : nullptr;
  }

  /// Reads as far as operators bind at least as tightly as `loosest`.
  Formula expression(int loosest) {
    const Token& first = next();
    if (++nesting_ > kMaxFormulaNesting) refuse_nesting(first);
    Formula left = operand(loosest);
    while (const Infix* infix = next_infix(loosest)) {
      ++position_;
      // Powers alone group from the right.
      Formula right = expression(infix->binding == kPower ? kPower : infix->binding + 1);
      left = combine(infix->operation, std::move(left), std::move(right));
      if (infix->binding == kComparison && next_infix(kComparison) != nullptr) {
        refuse("Comparisons cannot be chained. Write `a < x and x < b`.");
      }
    }
    if (left.stack_needed() > kFormulaStack) refuse_nesting(first);
    --nesting_;
    return left;
  }

  Formula operand(int loosest) {
    if (accept("-")) return combine(Operation::negate, expression(kSign));
    if (accept("+")) return expression(kSign);
    if (next().text == "not" && !scope_.constants.contains("not")) {
      if (loosest > kNot) refuse("Put `not` and its condition in parentheses.");
      ++position_;
      return combine(Operation::logical_not, expression(kNot));
    }
    const Token& token = next();
    if (accept("(")) {
      Formula inner = expression(kOr);
      close(token);
      return inner;
    }
    if (token.kind != Token::Kind::number && token.kind != Token::Kind::name) {
      refuse("A number, a name or `(` must come here.");
    }
    ++position_;
    if (token.kind == Token::Kind::number) return constant_formula(token.number);
    return next().text == "(" ? call(token, arguments(), scope_) : look_up(token, scope_);
  }

  std::vector<Formula> arguments() {
    const Token& opening = tokens_[position_++];
    std::vector<Formula> values;
    if (accept(")")) return values;
    do {
      values.push_back(expression(kOr));
    } while (accept(","));
    close(opening);
    return values;
  }

  void close(const Token& opening) {
    if (next().kind == Token::Kind::end) throw FormulaError(opening.offset, "This `(` has no `)`.");
    if (!accept(")")) refuse_after_operand();
  }

  [[noreturn]] void refuse(const std::string& message) const {
    throw FormulaError(next().offset, message);
  }

  [[noreturn]] void refuse_after_operand() const {
    if (next().text == ")") refuse("This `)` has no `(`.");
    if (next().text == ",") {
      refuse("A comma only separates the arguments of a function. Decimals take a point: 0.5.");
    }
    refuse(
        fmt::format("An operator must come before `{}`. Write numbers like 1.5e-3, and "
                    "products like 2*pi.",
                    next().text));
  }

  [[noreturn]] static void refuse_nesting(const Token& first) {
    throw FormulaError(first.offset,
                       fmt::format("This is nested too deeply: a formula may have {} levels and {} "
                                   "values waiting at once. Move parts into constants or regions.",
                                   kMaxFormulaNesting, kFormulaStack));
  }

  std::vector<Token> tokens_;
  const FormulaScope& scope_;
  std::size_t position_ = 0;
  int nesting_ = 0;
};

}  // namespace

Formula parse_formula(std::string_view text, const FormulaScope& scope) {
  if (text.size() > kMaxFormulaLength) {
    throw FormulaError(kMaxFormulaLength,
                       fmt::format("A formula may have {} characters, and this has {}.",
                                   kMaxFormulaLength, text.size()));
  }
  return Parser(text, scope).whole();
}

}  // namespace dispatch
