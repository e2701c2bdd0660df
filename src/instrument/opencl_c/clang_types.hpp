// Clang's types, address spaces and operators, in the terms of tree.hpp.
#pragma once

#include <clang/AST/ASTContext.h>
#include <clang/AST/OperationKinds.h>

#include <algorithm>

#include "instrument/prover/tree.hpp"

namespace plainfault::rewriter {

inline Space space_of(clang::QualType type) {
  switch (type.getAddressSpace()) {
    case clang::LangAS::opencl_global:
      return Space::global;
    case clang::LangAS::opencl_constant:
      return Space::constant;
    case clang::LangAS::opencl_local:
      return Space::local;
    case clang::LangAS::opencl_generic:
      return Space::generic;
    default:
      return Space::private_;
  }
}

inline Op op_of(clang::BinaryOperatorKind kind) {
  switch (kind) {
    case clang::BO_Add:
      return Op::add;
    case clang::BO_Sub:
      return Op::subtract;
    case clang::BO_Mul:
      return Op::multiply;
    case clang::BO_Div:
      return Op::divide;
    case clang::BO_Rem:
      return Op::remainder;
    case clang::BO_Shl:
      return Op::shift_left;
    case clang::BO_Shr:
      return Op::shift_right;
    case clang::BO_And:
      return Op::bit_and;
    case clang::BO_Or:
      return Op::bit_or;
    case clang::BO_Xor:
      return Op::bit_xor;
    case clang::BO_LT:
      return Op::less;
    case clang::BO_LE:
      return Op::less_equal;
    case clang::BO_GT:
      return Op::greater;
    case clang::BO_GE:
      return Op::greater_equal;
    case clang::BO_EQ:
      return Op::equal;
    case clang::BO_NE:
      return Op::unequal;
    case clang::BO_LAnd:
      return Op::both;
    case clang::BO_LOr:
      return Op::either;
    case clang::BO_Comma:
      return Op::comma;
    default:
      return Op::none;
  }
}

inline bool holds_pointer(const clang::Type* type) {
  type = type->getBaseElementTypeUnsafe();
  const clang::RecordDecl* record = type->getAsRecordDecl();
  if (record == nullptr) return type->isPointerType();
  return std::any_of(record->field_begin(), record->field_end(), [](const clang::FieldDecl* field) {
    return holds_pointer(field->getType().getTypePtr());
  });
}

inline std::uint64_t size_of(const clang::ASTContext& context, clang::QualType type) {
  if (type->isIncompleteType() || type->isFunctionType() || type->isPlaceholderType()) return 0;
  return static_cast<std::uint64_t>(context.getTypeSizeInChars(type).getQuantity());
}

inline Type type_of(const clang::ASTContext& context, clang::QualType from) {
  Type type;
  type.size = size_of(context, from);
  type.holds_pointer = holds_pointer(from.getTypePtr());
  if (from->isPointerType()) {
    type.what = Type::pointer;
    type.space = space_of(from->getPointeeType());
    type.pointee_size = std::max<std::uint64_t>(size_of(context, from->getPointeeType()), 1);
  } else if (from->isIntegerType() && type.size <= 8) {
    type.what = Type::integer;
    type.is_signed = from->isSignedIntegerOrEnumerationType();
    type.is_bool = from->isBooleanType();
  } else if (from->hasFloatingRepresentation()) {
    type.what = Type::floating;
  } else if (from->isRecordType()) {
    type.what = Type::record;
  } else if (from->isVoidType()) {
    type.what = Type::none;
  }
  return type;
}

}  // namespace plainfault::rewriter
