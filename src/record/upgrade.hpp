#pragma once

#include <plainfault/record/record.hpp>

namespace plainfault::record {

/// Release 0.1 stored a kernel's source line, and an allocation's place, only in `details`. This
/// gives such a fault those fields. It leaves a fault that has its evidence as fields alone.
void upgrade(RecordedFault& fault);

}  // namespace plainfault::record
