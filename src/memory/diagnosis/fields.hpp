// The names of the fields of a fault's evidence, for all that reads or writes it: see
// record/fields.hpp.
#pragma once

#include <plainfault/memory/evidence.hpp>

#include <type_traits>

/// In a `fields(field, value)`, names one member.
#define PF_FIELD(name) field(#name, value.name)

namespace plainfault::memory {

template <class T, template <class...> class Template>
inline constexpr bool is_a = false;
template <class... Parts, template <class...> class Template>
inline constexpr bool is_a<Template<Parts...>, Template> = true;

template <class Field>
void fields(Field&& field, Amount& value) {
  PF_FIELD(bytes), PF_FIELD(count);
}

template <class Field>
void fields(Field&& field, Growth& value) {
  PF_FIELD(steps), PF_FIELD(bytes), PF_FIELD(count);
}

template <class Field>
void fields(Field&& field, Frame& value) {
  PF_FIELD(function), PF_FIELD(file), PF_FIELD(line), PF_FIELD(module), PF_FIELD(offset);
}

template <class Field>
void fields(Field&& field, PlanPeak& value) {
  PF_FIELD(step), PF_FIELD(bytes), PF_FIELD(tensors), PF_FIELD(extent);
}

template <class Field>
void fields(Field&& field, MemoryEvidence::Item& value) {
  PF_FIELD(label), PF_FIELD(dtype), PF_FIELD(shape), PF_FIELD(bytes), PF_FIELD(count);
  PF_FIELD(file), PF_FIELD(line), PF_FIELD(scope), PF_FIELD(caller), PF_FIELD(growth);
  PF_FIELD(own_dtype);
}

template <class Field>
void fields(Field&& field, MemoryEvidence::Planned& value) {
  fields(field, static_cast<MemoryEvidence::Item&>(value));
  PF_FIELD(offset), PF_FIELD(first_step), PF_FIELD(last_step);
}

template <class Field>
void fields(Field&& field, MemoryEvidence::NewBuffer& value) {
  fields(field, static_cast<MemoryEvidence::Item&>(value));
  PF_FIELD(action), PF_FIELD(work), PF_FIELD(work_file), PF_FIELD(work_line);
}

template <class Field>
void fields(Field&& field, MemoryEvidence::Fit& value) {
  PF_FIELD(name), PF_FIELD(most);
}

template <class Field>
void fields(Field&& field, MemoryEvidence::Passed& value) {
  PF_FIELD(name), PF_FIELD(limit), PF_FIELD(shortfall);
}

template <class Field>
void fields(Field&& field, MemoryEvidence& value) {
  PF_FIELD(subject), PF_FIELD(stack), PF_FIELD(scope), PF_FIELD(handle);
  PF_FIELD(limit), PF_FIELD(shortfall), PF_FIELD(injected), PF_FIELD(fits);
  PF_FIELD(driver_call), PF_FIELD(driver_name), PF_FIELD(driver_code);
  PF_FIELD(texture), PF_FIELD(operation), PF_FIELD(operands);
  PF_FIELD(plan), PF_FIELD(plan_tensors), PF_FIELD(planned);
  PF_FIELD(action), PF_FIELD(new_buffers);
  PF_FIELD(pretending), PF_FIELD(total_bytes), PF_FIELD(budget_bytes), PF_FIELD(device_free);
  PF_FIELD(elsewhere_bytes), PF_FIELD(held), PF_FIELD(live), PF_FIELD(holders), PF_FIELD(growing);
  PF_FIELD(pool_free_bytes), PF_FIELD(pool_empty_bytes), PF_FIELD(largest_hole);
  PF_FIELD(segment_bytes), PF_FIELD(pins), PF_FIELD(also_passed), PF_FIELD(fits_together);
}

}  // namespace plainfault::memory
