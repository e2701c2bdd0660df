#include <plainfault/memory/first_uses.hpp>

#include "memory/containers/array.hpp"

namespace plainfault {

void FirstUses::add(const Work& work, ListView<MemoryHandle> handles) {
  constexpr std::size_t max_pending = 4096;
  latest_ = 0;
  for (const MemoryHandle handle : handles) {
    if (!ledger_->first_use(handle)) continue;
    if (pending_.size() == max_pending) pending_.pop_front();
    pending_.push_back({handle, work.action, std::string(work.label), work.where});
    if (latest_ < max_pending) ++latest_;
  }
}

Diagnosis FirstUses::refused(const Work& work, const DriverCode& driver) noexcept {
  return explain(work, latest_, driver);
}

Diagnosis FirstUses::failed(const Work& work, const DriverCode& driver) noexcept {
  return explain(work, pending_.size(), driver);
}

void FirstUses::completed() noexcept {
  pending_.clear();
  latest_ = 0;
}

Diagnosis FirstUses::explain(const Work& work, std::size_t count,
                             const DriverCode& driver) noexcept {
  memory::Array<FirstUse> uses;
  for (auto use = pending_.end() - static_cast<std::ptrdiff_t>(count); use != pending_.end();
       ++use) {
    if (!uses.push_back({use->handle, {use->action, use->label, use->where}})) break;
  }
  Diagnosis diagnosis = ledger_->failed_late(work, {uses.begin(), uses.size()}, driver);
  for (; count != 0; --count) pending_.pop_back();
  latest_ = 0;
  return diagnosis;
}

}  // namespace plainfault
