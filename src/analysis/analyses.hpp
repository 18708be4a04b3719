// A run's numbered images, histograms, profiles and spectra.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "io/files/background_writer.hpp"
#include "src/simulation.hpp"

namespace dispatch {

class Reducer;

/// The steps wait for a reduction. A thread of rank 0 then draws and writes its result.
/// The constructor, `write` and `finish` are collective.
class Analyses {
 public:
  /// When each file of each series was written.
  using Times = std::map<std::string, std::vector<double>>;

  Analyses(const Problem& problem, Simulation& simulation, Times times);
  ~Analyses();

  /// What each rank keeps on its device for them.
  static std::size_t device_bytes(const Problem& problem, bool on_gpu);

  const Times& times() const { return times_; }
  bool lacks_present(const Analysis& analysis) const;
  /// Begins the next file of its series.
  void write(const Analysis& analysis);
  /// Whether anything was begun since the last `finish`. The same on all ranks.
  bool unfinished() const { return unfinished_; }
  bool busy() const { return background_.busy(); }
  void finish();

 private:
  /// The next file of a series.
  struct Target {
    std::string stem;  ///< Its path, without a suffix.
    const std::vector<Heading>& headings;
  };

  void write(Image image, const Target& target);
  void write(Histogram histogram, const Target& target);
  void write(const MeanProfile& profile, const Target& target);
  void write(const Spectrum& spectrum, const Target& target);
  /// The time goes before each row.
  void write_table(const Target& target, const std::vector<std::vector<double>>& rows);
  Conversion of_time() const;

  const Problem& problem_;
  Simulation& simulation_;
  Times times_;
  std::unique_ptr<Reducer> reducer_;
  BackgroundWriter background_;
  bool unfinished_ = false;
};

}  // namespace dispatch
