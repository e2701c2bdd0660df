// Argument checks that show their operands: header-only, with no heap, RTTI or stdio, and no need
// of exceptions. core/config.hpp has the settings, and core/hook.hpp what firmware defines.
//
// Each rule takes the operation's name first, and returns its answer or an error. A rule that
// returns a shape refuses negative sizes, and a result of more than max_rank axes.
#pragma once

#include <plainfault/core/require.hpp>
#include <plainfault/core/rules/broadcast.hpp>
#include <plainfault/core/rules/counts.hpp>
#include <plainfault/core/rules/dim_order.hpp>
#include <plainfault/core/rules/gather.hpp>
#include <plainfault/core/rules/join.hpp>
#include <plainfault/core/rules/matmul.hpp>
#include <plainfault/core/rules/properties.hpp>
#include <plainfault/core/rules/reduce.hpp>
#include <plainfault/core/rules/repeat.hpp>
#include <plainfault/core/rules/views.hpp>
#include <plainfault/core/rules/window.hpp>
