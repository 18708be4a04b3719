#include "io/json_reports.hpp"

#include <nlohmann/json.hpp>

namespace dispatch {
namespace {

using Json = nlohmann::ordered_json;

std::string text_of(const Json& json) {
  // File names need not be UTF-8, but JSON must.
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

Json units_json(const Units& units, const std::vector<FileUnits>& files) {
  Json json{{"length", units.to_cgs(dimension::kLength).for_unyt()},
            {"time", units.to_cgs(dimension::kTime).for_unyt()},
            {"mass", units.to_cgs(dimension::kMass).for_unyt()}};
  for (const auto& [pattern, columns] : files) {
    for (const auto& [column, unit] : columns) json["files"][pattern][column] = unit;
  }
  return json;
}

const char* status_word(Status status) {
  switch (status) {
    case Status::finished: return "finished";
    case Status::bad_input: return "bad_input";
    case Status::numerical_failure: return "numerical_failure";
    case Status::out_of_memory: return "out_of_memory";
    case Status::io_failure: return "io_failure";
    case Status::resumable: return "stopped";
    case Status::internal_error: break;
  }
  return "internal_error";
}

}  // namespace

std::string summary_json(const Summary& summary) {
  const Clock& clock = summary.clock;
  Json json;
  json["status"] = status_word(summary.status);
  json["exit_status"] = static_cast<int>(summary.status);
  json["message"] = summary.message;
  json["warnings"] = summary.warnings;
  json["name"] = summary.name;
  json["version"] = DISPATCH_VERSION;
  json["time"] = clock.time;
  json["steps"] = clock.step;
  json["cell_updates"] = clock.cell_updates;
  json["saved_updates"] = clock.saved_updates;
  json["setup_seconds"] = summary.setup_seconds;
  json["step_seconds"] = summary.seconds.stepping;
  json["output_seconds"] = summary.seconds.writing;
  json["ns_per_cell_update"] = summary.ns_per_cell_update();
  json["seconds_by_phase"] = summary.seconds.by_phase;
  json["output_costs"] = Json::object();
  for (const auto& [kind, cost] : summary.output_costs) {
    json["output_costs"][kind] = {
        {"count", cost.count}, {"seconds", cost.seconds}, {"longest_seconds", cost.longest}};
  }
  json["slowest_checkpoint_seconds"] = summary.seconds.slowest_checkpoint;
  json["peak_memory_bytes"] = summary.peak_memory_bytes;
  json["device"] = summary.on_gpu ? "gpu" : "cpu";
  json["device_name"] = summary.device_name;
  json["ranks"] = summary.ranks;
  json["threads"] = summary.threads;
  json["patches_per_level"] = summary.patches_per_level;
  json["patches_per_step_class"] = summary.patches_per_step_class;
  json["units"] = summary.units ? units_json(*summary.units, summary.files) : Json();
  json["histograms"] = summary.histograms;
  return text_of(json);
}

std::optional<Clock> finishing_clock(const std::string& json) {
  try {
    const Json summary = Json::parse(json);
    if (summary.at("status") != status_word(Status::finished)) return {};
    return Clock{.time = summary.at("time"), .step = summary.at("steps")};
  } catch (const Json::exception&) {
    return {};
  }
}

double slowest_checkpoint_in(const std::string& json) {
  try {
    return Json::parse(json).at("slowest_checkpoint_seconds");
  } catch (const Json::exception&) {
    return 0;
  }
}

std::string series_json(std::span<const SeriesEntry> entries) {
  Json json;
  json["file-series-version"] = "1.0";
  for (const auto& [file, time] : entries) {
    json["files"].push_back({{"name", file}, {"time", time}});
  }
  return text_of(json);
}

std::string series_continuation(const SeriesEntry& entry) {
  const std::string alone = series_json({&entry, 1});
  return ',' + alone.substr(alone.find('[') + 1);
}

}  // namespace dispatch
