#pragma once

#include <plainfault/core/format.hpp>
#include <plainfault/memory/diagnosis.hpp>
#include <plainfault/memory/snapshot.hpp>
#include <plainfault/memory/stack.hpp>

#include "text/rows.hpp"
#include "text/size.hpp"

// The pieces that messages and reports about memory are made of.
namespace plainfault::memory {

using text::bytes_beside;
using text::count_text;
using text::number_text;
using text::Phrase;
using text::start_line;

/// Writes text in quotes, escaped, and cut if it is long.
void write_quoted(const Sink& out, std::string_view text);

/// `"x" float32(2, 3)`, with the parts that are known.
void write_subject(const Sink& out, const Request& request);

/// A view of the dtype and shape of `allocation`, with no name.
TensorView tensor_of(const MemorySnapshot::Allocation& allocation);

/// `, at main.cpp:31, in "decoder", from forward (model.cpp:9)`, with the parts that are known.
void write_place(const Sink& out, SourceLocation where, std::string_view scope = {},
                 std::string_view caller = {});

/// Without its templates' arguments, which can run to thousands of letters.
FixedText<255> short_name(std::string_view function);

/// As frame_text(), with no heap.
void write_frame(const Sink& out, const Frame& frame);

/// `"weights" 180.0 MiB in 96 allocations`.
void write_holding(const Sink& out, const Holder& holder);

/// `4.0 MiB a step for 200 steps`, or the same in allocations.
void write_growth(const Sink& out, const Growth& growth, bool by_count);

}  // namespace plainfault::memory
