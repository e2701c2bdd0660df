#pragma once

#include <algorithm>
#include <plainfault/memory/request.hpp>
#include <plainfault/memory/scope.hpp>
#include <plainfault/memory/stack.hpp>

#include "memory/containers/hash.hpp"

namespace plainfault::memory {

/// A ledger keeps this much of a label, or of a scope that a request brings.
inline constexpr std::size_t max_text = 255;

/// A request, with its scope and stack filled in, and hashed. Made before the lock is taken.
struct Origin {
  PF_DETAIL_INLINE Origin(const Request& described, const StackTracer* tracer)
      : Origin(
            described,
            described.scope.empty() ? MemoryScope::current() : described.scope.substr(0, max_text),
            tracer) {}
  Origin(const Request& described, std::string_view path, const StackTracer* tracer);
  Origin(const Origin&) = delete;
  Origin& operator=(const Origin&) = delete;

  const Request& request;
  const char* file;
  std::string_view label;
  std::string_view own_dtype;
  std::string_view scope;
  ListView<std::uint64_t> stack;
  std::uint64_t place_hash;  ///< Of the line, scope and stack.
  std::uint64_t hash;        ///< Of those, the label and the shape.
  std::uint64_t captured[max_stack_frames];
};

PF_DETAIL_INLINE Origin::Origin(const Request& described, std::string_view path,
                                const StackTracer* tracer)
    : request(described),
      file(request.where.file != nullptr ? request.where.file : ""),
      label(request.label.data(), std::min(request.label.size(), max_text)),
      own_dtype(Name(request.own_dtype.name).text().substr(0, max_text)),
      scope(path),
      stack(request.stack.begin(), std::min(request.stack.size(), max_stack_frames)) {
  if (tracer != nullptr && stack.empty()) stack = {captured, tracer->capture(captured)};
  std::uint64_t sum = mix_text(request.where.line, scope);
  for (const std::uint64_t address : stack) sum = mix(sum, address);
  place_hash = sum;
  sum = mix_text(sum, label);
  if (!own_dtype.empty()) sum = mix_text(sum, own_dtype);
  for (const std::int64_t size : request.shape) sum = mix(sum, static_cast<std::uint64_t>(size));
  hash = finish(sum + static_cast<std::uint64_t>(request.dtype));
}

}  // namespace plainfault::memory
