// The Python objects for a request and a ledger, which both extension modules use.
#pragma once

#include <plainfault/memory/ledger.hpp>

#include <memory>
#include <string>
#include <vector>

#include "tensor.hpp"

namespace plainfault::python {

/// A request, with all that it views.
struct OwnedRequest {
  OwnedRequest() = default;
  OwnedRequest(const OwnedRequest&) = delete;
  OwnedRequest& operator=(const OwnedRequest&) = delete;

  Request request;
  std::string label;
  std::string scope;
  std::string operation;
  std::string own_dtype;
  std::vector<std::string> axis_names;
  std::vector<const char*> axis_name_views;
  std::vector<Tensor> operands;
  std::vector<TensorView> operand_views;
};

/// A ledger may outlive its Python object, and be destroyed on a driver's thread. So it owns no
/// Python object: its callbacks are in the instance's __dict__, where the collector sees them too.
struct SharedLedger {
  SharedLedger() = default;
  SharedLedger(const SharedLedger&) = delete;
  SharedLedger& operator=(const SharedLedger&) = delete;
  ~SharedLedger() { *self = nullptr; }

  std::shared_ptr<Ledger> ledger;
  /// Null once the Python object is gone. The GIL guards it.
  std::shared_ptr<SharedLedger*> self = std::make_shared<SharedLedger*>(this);
};

}  // namespace plainfault::python
