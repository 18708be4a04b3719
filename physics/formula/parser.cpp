#include "physics/formula/parser.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "physics/formula/spelling.hpp"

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

/// What the parsers of a formula and of those that it names have in common.
struct Reading {
  std::vector<std::string_view> open;  ///< The named formulas that are being read, outermost first.
  std::map<std::string_view, Quantity> done;
  int nesting = 0;
};

/// Its message names the formula that is at fault already.
struct NamedFormulaError : FormulaError {
  using FormulaError::FormulaError;
};

/// Recursive descent by precedence climbing.
class Parser {
 public:
  Parser(std::string_view text, const FormulaScope& scope, Reading& reading)
      : scope_(scope), reading_(reading) {
    if (text.size() > kMaxFormulaLength) {
      throw FormulaError(kMaxFormulaLength,
                         fmt::format("A formula may have {} characters, and this has {}.",
                                     kMaxFormulaLength, text.size()));
    }
    tokens_ = tokenize(text);
  }

  Quantity whole() {
    Quantity formula = expression(kOr);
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
  Quantity expression(int loosest) {
    const Token& first = next();
    if (++reading_.nesting > kMaxFormulaNesting) refuse_nesting(first);
    Quantity left = operand(loosest);
    while (const Infix* infix = next_infix(loosest)) {
      const Token& sign = tokens_[position_++];
      // Powers alone group from the right.
      Quantity right = expression(infix->binding == kPower ? kPower : infix->binding + 1);
      left = combine(sign, infix->operation, std::move(left), std::move(right));
      check_length(left, sign);
      if (infix->binding == kComparison && next_infix(kComparison) != nullptr) {
        refuse("Comparisons cannot be chained. Write `a < x and x < b`.");
      }
    }
    if (left.formula.stack_needed() > kFormulaStack) refuse_nesting(first);
    --reading_.nesting;
    return left;
  }

  Quantity operand(int loosest) {
    const Token& token = next();
    if (accept("-")) return combine(token, Operation::negate, expression(kSign));
    if (accept("+")) return expression(kSign);
    if (next().text == "not" && !scope_.constants.contains("not")) {
      if (loosest > kNot) refuse("Put `not` and its condition in parentheses.");
      ++position_;
      return combine(token, Operation::logical_not, expression(kNot));
    }
    if (accept("(")) {
      Quantity inner = expression(kOr);
      close(token);
      return inner;
    }
    if (token.kind != Token::Kind::number && token.kind != Token::Kind::name) {
      refuse("A number, a name or `(` must come here.");
    }
    ++position_;
    if (token.kind == Token::Kind::number) return number_with_unit(token.number);
    if (next().text == "(") {
      Quantity result = call(token, arguments(), scope_);
      check_length(result, token);
      return result;
    }
    const NamedFormula* named = scope_.find_named(token.text);
    return named != nullptr ? expand(token, *named) : look_up(token, scope_);
  }

  Quantity expand(const Token& name, const NamedFormula& named) {
    auto& [open, done, nesting] = reading_;
    if (const auto found = done.find(name.text); found != done.end()) return found->second;
    if (const auto first = std::ranges::find(open, name.text); first != open.end()) {
      throw NamedFormulaError(name.offset,
                              fmt::format("Formulas name each other in a circle: {} uses {}.",
                                          fmt::join(first, open.end(), " uses "), name.text));
    }
    open.push_back(name.text);
    try {
      done.emplace(name.text, Parser(named.text, scope_, reading_).whole());
    } catch (const NamedFormulaError& error) {
      throw NamedFormulaError(name.offset, error.what());
    } catch (const FormulaError& error) {
      throw NamedFormulaError(
          name.offset, fmt::format("In column {} of {}: {}", error.offset() + 1,
                                   named.source.empty() ? name.text : named.source, error.what()));
    }
    open.pop_back();
    return done.at(name.text);
  }

  static void check_length(const Quantity& quantity, const Token& at) {
    if (quantity.formula.code.size() <= kMaxFormulaSteps) return;
    throw FormulaError(at.offset, fmt::format("With the formulas that it names written out, this "
                                              "has over {} operations.",
                                              kMaxFormulaSteps));
  }

  /// A unit is a product of powers: `km/s`, `erg*cm^3/s`, `g cm^-3`.
  Quantity number_with_unit(double value) {
    Dimension dimension;
    for (bool first = true; starts_unit(first); first = false) {
      const bool divides = accept("/");
      accept("*");
      const NamedUnit& unit = *find_unit(next().text);
      if (!scope_.base_sizes) {
        refuse(
            fmt::format("`{0}` is a unit, and a file has units only if mesh.upper has one. Give "
                        "the box units too, or for a product write 2*{0}.",
                        next().text));
      }
      ++position_;
      const double exponent = (divides ? -1 : 1) * unit_exponent();
      value *= std::pow(unit.size / unit.dimension.size(*scope_.base_sizes), exponent);
      dimension = dimension * unit.dimension.to_the(exponent);
    }
    return {constant_formula(value), dimension};
  }

  /// After `*` or `/`, the user's names shadow those of units.
  bool starts_unit(bool first) const {
    if (first || (next().text != "*" && next().text != "/"))
      return find_unit(next().text) != nullptr;
    const std::string_view name = tokens_[position_ + 1].text;
    return find_unit(name) != nullptr && !scope_.has_own(name);
  }

  double unit_exponent() {
    if (!accept("^")) return 1;
    const double sign = accept("-") ? -1 : 1;
    if (next().kind != Token::Kind::number) {
      refuse("The exponent of a unit must be a plain number, as in cm^-3 or K^0.5.");
    }
    return sign * tokens_[position_++].number;
  }

  std::vector<Quantity> arguments() {
    const Token& opening = tokens_[position_++];
    std::vector<Quantity> values;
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
    if (scope_.base_sizes && next().kind == Token::Kind::name) refuse_unit();
    refuse(
        fmt::format("An operator must come before `{}`. Write numbers like 1.5e-3, and "
                    "products like 2*pi.",
                    next().text));
  }

  [[noreturn]] void refuse_unit() const {
    if (find_unit(next().text) != nullptr) {
      refuse(fmt::format("A unit must follow a number. Multiply by one: * 1 {}.", next().text));
    }
    std::vector<std::string> names;
    for (const NamedUnit& unit : named_units()) names.emplace_back(unit.name);
    refuse(fmt::format("`{}` is not a unit, and a product needs its `*`, as in 2*pi. {}",
                       next().text, suggest(next().text, names)));
  }

  [[noreturn]] static void refuse_nesting(const Token& first) {
    throw FormulaError(first.offset,
                       fmt::format("This is nested too deeply: a formula may have {} levels and {} "
                                   "values waiting at once. Move parts into constants or regions.",
                                   kMaxFormulaNesting, kFormulaStack));
  }

  std::vector<Token> tokens_;
  const FormulaScope& scope_;
  Reading& reading_;
  std::size_t position_ = 0;
};

}  // namespace

Quantity parse_quantity(std::string_view text, const FormulaScope& scope) {
  Reading reading;
  return Parser(text, scope, reading).whole();
}

}  // namespace dispatch
