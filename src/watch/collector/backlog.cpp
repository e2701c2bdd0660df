#include "watch/collector/backlog.hpp"

namespace plainfault::watch {
namespace {

using journal::Failed;
using journal::Sequel;

/// An allocator may run a garbage collection before it tries again.
constexpr double patience_seconds = 5;
constexpr std::size_t max_held = 1 << 18;

/// XLA and ONNX Runtime back off so, in single precision and rounded up to 256 bytes.
bool is_a_tenth_less(std::uint64_t next, std::uint64_t failed) {
  const std::uint64_t expected = failed - failed / 10;
  return std::max(next, expected) - std::min(next, expected) <= 256 + (failed >> 22);
}

}  // namespace

/// An allocator either frees what it can and asks again, or backs off a little.
bool Backlog::asks_again(const journal::Wanted& failed, const journal::Wanted& next,
                         bool any_freed) const {
  if (next.bytes > failed.bytes || next.bytes < failed.bytes / 2) return false;
  if (next.stack == failed.stack) return true;
  if (next.bytes != failed.bytes) return is_a_tenth_less(next.bytes, failed.bytes);
  return any_freed || addresses_.have_same_script_lines(failed.stack, next.stack);
}

void Backlog::add(double seconds, journal::Event event) {
  Entry& entry = entries_.emplace_back(Entry{seconds, std::move(event)});
  if (const auto* failed = std::get_if<Failed>(&entry.event)) {
    const Opens::key_type key(failed->device, failed->thread);
    const double since = settle(key, failed->wanted, false, seconds);
    if (failed->sequel == Sequel::perhaps_retried || failed->sequel == Sequel::pool_decides) {
      entry.outcome = Outcome::open;
      open_[key] = {&entry, since};
    }
  }
  if (open_.empty()) return;
  if (const auto* made = std::get_if<journal::Allocated>(&entry.event)) {
    // A pool takes the pieces of a segment one by one, and maps them only once it has them all.
    if (made->is_pool == 0 || made->address != 0)
      settle({made->id.device, made->thread}, made->wanted, true, seconds);
  } else if (const auto* mapped = std::get_if<journal::Mapped>(&entry.event)) {
    if (mapped->is_pool != 0) pool_grew(mapped->id.device);
  } else if (const auto* freed = std::get_if<journal::Freed>(&entry.event)) {
    for (auto& [key, open] : open_) open.any_freed |= key.first == freed->id.device;
  }
  if (entries_.size() > max_held && !open_.empty()) give_up(open_.begin());
  expire(seconds);
}

double Backlog::settle(Opens::key_type key, const journal::Wanted& next, bool succeeded,
                       double seconds) {
  const auto found = open_.find(key);
  if (found == open_.end()) return seconds;
  const Open open = found->second;
  const Failed& failed = std::get<Failed>(open.entry->event);
  if (failed.sequel != Sequel::pool_decides && !asks_again(failed.wanted, next, open.any_freed)) {
    give_up(found);
    return seconds;
  }
  open.entry->outcome = succeeded ? Outcome::recovered : Outcome::repeated;
  open_.erase(found);
  return open.since;
}

void Backlog::pool_grew(std::uint64_t device) {
  for (auto open = open_.begin(); open != open_.end();) {
    Entry& entry = *open->second.entry;
    const bool is_pools =
        open->first.first == device && std::get<Failed>(entry.event).sequel == Sequel::pool_decides;
    if (is_pools) entry.outcome = Outcome::recovered;
    open = is_pools ? open_.erase(open) : std::next(open);
  }
}

Backlog::Opens::iterator Backlog::give_up(Opens::iterator open) {
  Entry& entry = *open->second.entry;
  const bool pool_decides = std::get<Failed>(entry.event).sequel == Sequel::pool_decides;
  entry.outcome = pool_decides ? Outcome::repeated : Outcome::stands;
  return open_.erase(open);
}

bool Backlog::expire(double seconds) {
  const std::size_t before = open_.size();
  for (auto open = open_.begin(); open != open_.end();) {
    open = seconds - open->second.since > patience_seconds ? give_up(open) : std::next(open);
  }
  return open_.size() != before;
}

bool Backlog::name(const journal::Named& named) {
  for (auto entry = entries_.rbegin(); entry != entries_.rend(); ++entry) {
    auto* made = std::get_if<journal::Allocated>(&entry->event);
    if (made == nullptr || made->id.number != named.id.number) continue;
    made->wanted.label = named.label;
    return true;
  }
  return false;
}

std::optional<Backlog::Entry> Backlog::take(std::size_t keep) {
  if (entries_.size() <= keep || entries_.front().outcome == Outcome::open) return std::nullopt;
  Entry oldest = std::move(entries_.front());
  entries_.pop_front();
  return oldest;
}

}  // namespace plainfault::watch
