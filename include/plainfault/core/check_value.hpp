// Internal: the values that a failed check hands to the shared cold function.
//
// Each becomes one of a few small types with a writer of its own, so a program links only the code
// for the types that its checks show.
#pragma once

#include <cstdarg>
#include <cstdint>
#include <plainfault/core/compiler.hpp>
#include <plainfault/core/format.hpp>
#include <plainfault/core/hand_over.hpp>
#include <plainfault/core/operand.hpp>
#include <type_traits>

namespace plainfault::detail {

/// Follows the last value, since a C++17 macro cannot take an empty list.
enum class End : int {};

/// The name of a rule's operation. It prints as "add: ", or as nothing if it is empty.
struct Operation {
  const Name* name;
};

PF_DETAIL_INLINE Operation as_operation(const Name& name) { return {&name}; }
PF_DETAIL_INLINE NoOperation as_operation(NoOperation none) { return none; }

/// A bool, float or dtype as a number that variable arguments do not promote.
enum class Bool : std::uint32_t {};
enum class Float32 : std::uint32_t {};
enum class Float64 : std::uint64_t {};
enum class DTypeNumber : std::uint32_t {};

struct TypedOperand {
  Operand operand;
  DType dtype;
  const char* own_dtype;
};

template <class T, class... Types>
inline constexpr bool is_one_of = (std::is_same_v<T, Types> || ...);

template <class T>
PF_DETAIL_INLINE decltype(auto) pack(const T& value) {
  using Plain = std::remove_cv_t<T>;
  if constexpr (is_one_of<Plain, Name, ShapeView, Operand>) {
    return hand_over(value);
  } else if constexpr (is_one_of<Plain, Operation, OperandList>) {
    return Plain{value};
  } else if constexpr (is_one_of<Plain, End, NoOperation>) {
    return Plain{};
  } else if constexpr (std::is_same_v<Plain, bool>) {
    return static_cast<Bool>(value);
  } else if constexpr (std::is_same_v<Plain, DType>) {
    return static_cast<DTypeNumber>(value);
  } else if constexpr (std::is_same_v<Plain, OwnDType>) {
    return Name(value.name);
  } else if constexpr (std::is_same_v<Plain, float>) {
    return Float32{bits_of<std::uint32_t>(value)};
  } else if constexpr (std::is_same_v<Plain, double>) {
    return Float64{bits_of<std::uint64_t>(value)};
  } else if constexpr (std::is_enum_v<Plain>) {
    return pack(static_cast<std::underlying_type_t<Plain>>(value));
  } else if constexpr (std::is_integral_v<Plain> && sizeof(Plain) <= 8) {
    using Signed = std::conditional_t<sizeof(Plain) <= 4, std::int32_t, std::int64_t>;
    using Packed =
        std::conditional_t<std::is_signed_v<Plain>, Signed, std::make_unsigned_t<Signed>>;
    return static_cast<Packed>(+value);
  } else if constexpr (std::is_convertible_v<const T&, Name>) {
    return Name(value);
  } else if constexpr (std::is_convertible_v<const T&, TensorView>) {
    const TensorView& tensor = value;
    return TypedOperand{hand_over(Operand(tensor)), tensor.dtype, tensor.own_dtype.name};
  } else if constexpr (std::is_convertible_v<const T&, ShapeView>) {
    return ShapeView(value);
  } else {
    static_assert(!std::is_same_v<T, T>,
                  "plainfault: a check can show integers, enums, bools, floats, doubles, strings, "
                  "shapes, dtypes and tensors, and this value is none of them");
    return End{};
  }
}

template <class Packed>
inline constexpr bool sent_by_address =
    std::is_class_v<Packed> && !std::is_same_v<Packed, Operation>;

/// A packed value as one variable argument: a number as it is, and a view by its address.
template <class Packed>
PF_DETAIL_INLINE auto as_argument(const Packed& value) {
  if constexpr (sent_by_address<Packed>) {
    return &value;
  } else {
    return value;
  }
}

template <class Packed>
PF_DETAIL_INLINE decltype(auto) next_argument(std::va_list* values) {
  if constexpr (sent_by_address<Packed>) {
    return *va_arg(*values, const Packed*);
  } else {
    const Packed value = va_arg(*values, Packed);
    return Packed{value};
  }
}

inline void show(const Sink& sink, std::int32_t value) { write_signed(sink, value); }
inline void show(const Sink& sink, std::int64_t value) { write_signed(sink, value); }
inline void show(const Sink& sink, std::uint32_t value) { write_unsigned(sink, value); }
inline void show(const Sink& sink, std::uint64_t value) { write_unsigned(sink, value); }
inline void show(const Sink& sink, const Name& value) { sink.write(value.text()); }
inline void show(const Sink& sink, const ShapeView& value) { write_shape(sink, value); }
inline void show(const Sink& sink, const Operation& value) { write_label(sink, *value.name, ": "); }
inline void show(const Sink&, NoOperation) {}
inline void show(const Sink& sink, const Operand& value) { write_operand(sink, value); }
inline void show(const Sink& sink, const OperandList& value) { write_operands(sink, value); }

inline void show(const Sink& sink, const TypedOperand& value) {
  write_tensor(sink, value.operand.name, value.dtype, value.own_dtype, value.operand.shape);
}

inline void show(const Sink& sink, Bool value) { write_bool(sink, value != Bool{}); }
inline void show(const Sink& sink, DTypeNumber value) {
  write_dtype(sink, static_cast<DType>(value));
}
inline void show(const Sink& sink, Float32 bits) {
  write_float32(sink, static_cast<std::uint32_t>(bits));
}
inline void show(const Sink& sink, Float64 bits) {
  write_float64(sink, static_cast<std::uint64_t>(bits));
}

}  // namespace plainfault::detail
