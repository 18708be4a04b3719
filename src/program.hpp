// The whole program, for dispatch's own `main` and for those of outside projects.
#pragma once

namespace dispatch {

/// Calls `add_models` before anything is read, and returns the exit status.
int run_program(int count, char** arguments, void (*add_models)());

}  // namespace dispatch
