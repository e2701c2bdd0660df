// What a run does differently as a part of a job of many ranks.
#pragma once

#include <filesystem>

namespace plainfault::watch {

/// Whether this is one of several ranks, whose launcher would kill the rest if it failed.
[[nodiscard]] bool is_one_of_several_ranks();

/// Makes the folder, and gives a file in it that no other run will write, such as
/// 20270102-142535-node3-rank5-9f1c2a.json. Throws FileError.
[[nodiscard]] std::filesystem::path record_in(const std::filesystem::path& folder);

}  // namespace plainfault::watch
