#include "watch/launcher/job.hpp"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <algorithm>
#include <random>

#include "record/json_file.hpp"
#include "watch/collector/host_name.hpp"
#include "watch/journal/rank.hpp"

namespace plainfault::watch {

bool is_one_of_several_ranks() {
  const journal::Rank rank = journal::rank_of_this_process();
  return !rank.launcher.empty() && rank.world_size > 1U;
}

std::filesystem::path record_in(const std::filesystem::path& folder) {
  std::error_code error, ignored;
  std::filesystem::create_directories(folder, error);
  // Another rank may have made it meanwhile.
  if (!std::filesystem::is_directory(folder, ignored)) {
    record::fail("make the folder", folder, error.message());
  }
  std::string who = host_name();
  std::replace(who.begin(), who.end(), '/', '_');
  if (const auto rank = journal::rank_of_this_process().number)
    who += fmt::format("-rank{}", *rank);
  // Containers share host names and process numbers, so neither would keep two runs apart.
  return folder / fmt::format("{:%Y%m%d-%H%M%S}-{}-{:06x}.json", fmt::gmtime(std::time(nullptr)),
                              who, std::random_device()() & 0xFFFFFFU);
}

}  // namespace plainfault::watch
