#include "src/analysis/phase_diagram.hpp"

#include "io/plot/labels.hpp"
#include "io/plot/picture.hpp"

namespace dispatch {

plot::Canvas draw_phase_diagram(const Histogram& histogram, std::vector<double> weights,
                                const std::optional<Units>& units, const std::string& caption) {
  const Conversion of_weight = plot::shown_in(units, histogram.weight_heading.dimension);
  const bool has_both_signs = std::ranges::min(weights) < 0;
  for (double& weight : weights) weight *= of_weight.factor;
  plot::Picture picture{of_weight.label(histogram.weight_heading.name), caption, {}, weights,
                        {!has_both_signs, {}, has_both_signs},          {}};
  picture.is_square = true;
  for (const Bins& bins : histogram.axes) {
    const Conversion of_key =
        plot::shown_in(units, bins.heading.dimension, bins.scale.range->largest);
    picture.sides.push_back({of_key.label(bins.heading.name),
                             plot::converted(*bins.scale.range, of_key), bins.count,
                             bins.scale.logarithmic});
  }
  return plot::draw(picture);
}

}  // namespace dispatch
