#include "io/log.hpp"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <utility>

#include "patches/platform/ranks.hpp"

namespace dispatch::log {
namespace {

bool status_is_showing = false;
std::vector<std::string> given_warnings, given_doubts;

/// Ignores failure: a log that cannot be written is no reason to lose a run.
void put(std::FILE* stream, std::string_view text) {
  std::fwrite(text.data(), 1, text.size(), stream);
  std::fflush(stream);
}

void erase_status() {
  if (std::exchange(status_is_showing, false)) put(stdout, "\r\033[K");
}

void put_warning(const std::string& line) {
  if (ranks::self() != 0) return;
  erase_status();
  put(stderr, line + '\n');
}

/// False if it has been given before.
bool warn_once(std::string_view text) {
  std::string line = fmt::format("warning: {}", text);
  std::ranges::replace(line, '\n', ' ');
  if (std::ranges::count(given_warnings, line) > 0) return false;
  put_warning(given_warnings.emplace_back(line));
  return true;
}

std::size_t terminal_width() {
  winsize size{};
  ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
  return size.ws_col > 0 ? size.ws_col : 80;
}

}  // namespace

bool on_terminal() {
  // Open MPI gives each rank a pseudo-terminal, even when its own output goes to a file.
  return isatty(STDOUT_FILENO) == 1 && std::getenv("OMPI_COMM_WORLD_SIZE") == nullptr;
}

void line(std::string_view text) {
  if (ranks::self() != 0) return;
  erase_status();
  put(stdout, fmt::format("{}\n", text));
}

void status(std::string_view text) {
  if (ranks::self() != 0) return;
  if (!on_terminal()) return line(text);
  put(stdout, fmt::format("\r{}\033[K", text.substr(0, terminal_width() - 1)));
  status_is_showing = true;
}

void warning(std::string_view text) { warn_once(text); }

void doubt(std::string_view text) {
  if (warn_once(text)) given_doubts.push_back(given_warnings.back());
}

const std::vector<std::string>& warnings() { return given_warnings; }
void repeat_doubts() { std::ranges::for_each(given_doubts, put_warning); }

void error(std::string_view text) {
  erase_status();
  put(stderr, fmt::format("error: {}\n", text));
}

}  // namespace dispatch::log
