#include "src/run/stop_requests.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>
#include <cstdlib>
#include <ctime>

namespace dispatch {
namespace {

struct NamedSignal {
  int number;
  const char* name;
};
constexpr std::array<NamedSignal, 4> kSignals{
    {{SIGTERM, "SIGTERM"}, {SIGINT, "SIGINT"}, {SIGUSR1, "SIGUSR1"}, {SIGUSR2, "SIGUSR2"}}};
constexpr int kOutOfTime = 1000;  // No signal has this number.

std::atomic<int> received_signal = 0;

std::optional<double> seconds_left_in_slurm_job() {
  const char* text = std::getenv("SLURM_JOB_END_TIME");
  const std::time_t end = text == nullptr ? 0 : std::strtoll(text, nullptr, 10);
  if (end <= 0) return {};
  return std::difftime(end, std::time(nullptr));
}

}  // namespace

StopRequests::StopRequests(std::optional<double> wall_seconds)
    : allowed_seconds_(wall_seconds ? wall_seconds : seconds_left_in_slurm_job()) {
  struct sigaction action {};
  action.sa_handler = [](int number) { received_signal = number; };
  action.sa_flags = SA_RESTART;
  for (const NamedSignal& signal : kSignals) sigaction(signal.number, &action, nullptr);
  std::signal(SIGXFSZ, SIG_IGN);  // A limit on file size then fails a write, as a full disk does.
  std::signal(SIGPIPE, SIG_IGN);  // Ctrl-C also ends the reader of a piped log.
}

int StopRequests::cause(double seconds_needed) const {
  if (const int signal = received_signal; signal != 0 || !allowed_seconds_) return signal;
  const double margin = 2 * seconds_needed + std::min(0.02 * *allowed_seconds_, 60.0);
  return stopwatch_.seconds() + margin >= *allowed_seconds_ ? kOutOfTime : 0;
}

std::string StopRequests::describe(int cause) {
  const auto* signal = std::ranges::find(kSignals, cause, &NamedSignal::number);
  return signal != kSignals.end() ? signal->name : "the wall-time limit";
}

}  // namespace dispatch
