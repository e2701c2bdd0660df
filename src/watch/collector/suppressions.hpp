#pragma once

#include <plainfault/record/record.hpp>

#include <map>
#include <string>
#include <vector>

namespace plainfault::watch {

/// Known faults. A rule is a line of FIELD=PATTERN pairs, all of which must match.
class Suppressions {
 public:
  /// Adds a file's rules. Throws std::runtime_error, which names the line that is wrong.
  void load(const std::string& path);

  [[nodiscard]] bool covers(const RecordedFault& fault) const;

 private:
  std::vector<std::map<std::string, std::string>> rules_;
};

}  // namespace plainfault::watch
