// The failures that a user can meet, each with the program's exit status for it.
#pragma once

#include <stdexcept>
#include <string>

namespace dispatch {

enum class Status {
  finished = 0,
  internal_error = 1,
  bad_input = 2,
  numerical_failure = 3,
  out_of_memory = 4,
  io_failure = 5,
  resumable = 75,
};

class Error : public std::runtime_error {
 public:
  Error(Status status, const std::string& message) : std::runtime_error(message), status_(status) {}
  Status status() const { return status_; }

 private:
  Status status_;
};

/// An error that every rank throws at the same point, so that one reports it and none is aborted.
class SharedError : public Error {
 public:
  using Error::Error;
};

/// A numerical failure that leaves the state whole, so that it can be saved.
class SavableFailure : public SharedError {
 public:
  /// `cure` completes "With ..., resume it".
  SavableFailure(const std::string& message, const char* cure)
      : SharedError(Status::numerical_failure, message), remedy(cure) {}

  const char* remedy;
};

}  // namespace dispatch
