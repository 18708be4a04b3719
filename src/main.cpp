#include "src/program.hpp"

int main(int count, char** arguments) {
  return dispatch::run_program(count, arguments, [] {});
}
