#include "src/run/resume_command.hpp"

#include <algorithm>
#include <cctype>
#include <cstdlib>

#include "patches/platform/ranks.hpp"

namespace dispatch {
namespace {

std::string shell_word(const std::string& word) {
  const auto is_plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 ||
           std::string_view("_-+=.,/:@").find(letter) != std::string::npos;
  };
  if (!word.empty() && std::ranges::all_of(word, is_plain)) return word;
  std::string quoted = "'";
  for (const char letter : word) quoted += letter == '\'' ? "'\\''" : std::string(1, letter);
  return quoted + "'";
}

}  // namespace

std::vector<std::string> launcher_words() {
  if (ranks::count() == 1) return {};
  const bool by_srun =
      std::getenv("SLURM_STEP_ID") != nullptr && std::getenv("OMPI_COMM_WORLD_SIZE") == nullptr;
  return {by_srun ? "srun" : "mpirun", "-n", std::to_string(ranks::count())};
}

std::string resume_command(std::span<const std::string> launcher,
                           std::span<const std::string> arguments) {
  std::string command;
  for (const std::string& word : launcher) command += shell_word(word) + ' ';
  for (std::size_t n = 0; n < arguments.size(); ++n) {
    const std::string flag = arguments[n].substr(0, arguments[n].find('='));
    if (arguments[n] == "--restart") ++n;
    if (flag != "--restart" && flag != "--overwrite") command += shell_word(arguments[n]) + ' ';
  }
  return command + "--restart auto";
}

}  // namespace dispatch
