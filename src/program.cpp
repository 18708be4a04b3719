#include "src/program.hpp"

#if __has_include(<malloc.h>)
#include <malloc.h>
#endif

#include <filesystem>
#include <new>

#include "io/log.hpp"
#include "patches/platform/ranks.hpp"
#include "src/command_line.hpp"

namespace dispatch {
namespace {

/// The other ranks know nothing of this error, and would wait for ever.
[[noreturn]] void end_all_ranks(Status status, const std::string& message) {
  log::error(ranks::count() == 1 ? message
                                 : "rank " + std::to_string(ranks::self()) + ": " + message);
  ranks::abort(status);
}

/// A regrid builds lists of many megabytes anew. Faulting in their pages took a third of its time.
void keep_freed_memory() {
#ifdef M_TRIM_THRESHOLD
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 256 << 20);
#endif
}

Status execute_and_report(int count, const char* const* arguments, void (*add_models)()) {
  try {
    return execute_command_line(count, arguments, [&](const RankNeeds& needs) {
      start_ranks(needs);
      ranks::together(add_models);
    });
  } catch (const SharedError& error) {
    if (ranks::self() == 0) log::error(error.what());
    return error.status();
  } catch (const Error& error) {
    end_all_ranks(error.status(), error.what());
  } catch (const std::bad_alloc&) {
    end_all_ranks(Status::out_of_memory, "the host ran out of memory");
  } catch (const std::filesystem::filesystem_error& error) {
    end_all_ranks(Status::io_failure, error.what());
  } catch (const std::exception& error) {
    end_all_ranks(Status::internal_error, error.what());
  }
}

}  // namespace

int run_program(int count, char** arguments, void (*add_models)()) {
  keep_freed_memory();
  const Status status = execute_and_report(count, arguments, add_models);
  // A launcher kills all ranks once one has left with a status other than 0.
  ranks::barrier();
  ranks::finish();
  return static_cast<int>(status);
}

}  // namespace dispatch
