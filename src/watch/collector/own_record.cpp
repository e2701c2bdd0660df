#include "watch/collector/own_record.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <memory>
#include <utility>

#include "record/json_file.hpp"

namespace plainfault::watch {
namespace {

Record parse(const std::string& text) {
  const int descriptor = memfd_create("record", MFD_CLOEXEC);
  const std::unique_ptr<FILE, int (*)(FILE*)> file(fdopen(descriptor, "w"), std::fclose);
  if (file) {
    std::fwrite(text.data(), 1, text.size(), file.get());
    std::fflush(file.get());
  }
  return load_record("/proc/self/fd/" + std::to_string(descriptor));
}

}  // namespace

std::vector<Record::Gap> OwnRecord::take(const journal::RecordPiece& piece) {
  is_given_ = true;
  if (text_.size() <= record::max_file_mib << 20) text_ += piece.text;
  if (piece.is_last == 0) return {};
  try {
    latest_ = parse(std::exchange(text_, {}));
  } catch (const FileError& error) {
    return {{{}, std::string("what Python found is lost: ") + error.what()}};
  }
  // The collector takes a site's stack to be one that it has deferred.
  for (RecordedLedger& ledger : latest_.ledgers) {
    for (auto& site : ledger.sites) site.stack.clear();
  }
  return std::exchange(latest_.programs, {}).gaps;
}

bool OwnRecord::has_unraised_fault() const {
  return std::any_of(latest_.faults.begin(), latest_.faults.end(),
                     [](const RecordedFault& fault) { return !fault.fatal; });
}

void mark_passed_on(Record& record) {
  for (const RecordedFault& ending : record.faults) {
    if (ending.kind != "exception" || ending.fatal != true) continue;
    const std::string text = ending.message + '\n' + ending.details;
    for (RecordedFault& fault : record.faults) {
      if (fault.fatal != false || fault.kind == "exception" || fault.process == ending.process)
        continue;
      if (fault.time <= ending.time && text.find(fault.message) != std::string::npos)
        fault.fatal = true;
    }
  }
}

}  // namespace plainfault::watch
