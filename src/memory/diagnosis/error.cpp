#include <plainfault/memory/error.hpp>

#include <atomic>
#include <cstdlib>
#include <utility>

namespace plainfault::detail {

struct SharedDiagnosis::Slot {
  std::atomic<std::size_t> owners{0};
  bool on_heap = false;
  Diagnosis diagnosis;
};

namespace {

using Slot = SharedDiagnosis::Slot;

Slot* claim() {
  if (void* memory = std::malloc(sizeof(Slot))) {
    Slot* slot = new (memory) Slot;
    slot->owners = 1;
    slot->on_heap = true;
    return slot;
  }
  static Slot reserve[8];
  for (Slot& slot : reserve) {
    std::size_t none = 0;
    if (slot.owners.compare_exchange_strong(none, 1)) return &slot;
  }
  return nullptr;
}

Diagnosis without_details() {
  Diagnosis diagnosis;
  Sink(diagnosis.message).write("cannot allocate, and the host has no memory left to say why");
  return diagnosis;
}

}  // namespace

SharedDiagnosis::SharedDiagnosis(const Diagnosis& diagnosis) noexcept : slot_(claim()) {
  if (slot_ != nullptr) slot_->diagnosis = diagnosis;
}

SharedDiagnosis::SharedDiagnosis(const SharedDiagnosis& other) noexcept : slot_(other.slot_) {
  if (slot_ != nullptr) ++slot_->owners;
}

SharedDiagnosis& SharedDiagnosis::operator=(SharedDiagnosis other) noexcept {
  std::swap(slot_, other.slot_);
  return *this;
}

SharedDiagnosis::~SharedDiagnosis() {
  if (slot_ == nullptr || --slot_->owners != 0 || !slot_->on_heap) return;
  slot_->~Slot();
  std::free(slot_);
}

const Diagnosis& SharedDiagnosis::get() const noexcept {
  if (slot_ != nullptr) return slot_->diagnosis;
  static const Diagnosis lost = without_details();
  return lost;
}

}  // namespace plainfault::detail
