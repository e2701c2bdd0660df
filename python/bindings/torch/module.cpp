// What plainfault.torch calls. It needs none of PyTorch's headers, so one build serves any version.
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "../convert.hpp"
#include "../core.hpp"
#include "hooks.hpp"

namespace plainfault::python {
namespace {

using namespace nb::literals;
using Name = const std::string&;

/// An address, its bytes, its site and its step.
using Row = std::tuple<std::uint64_t, std::uint64_t, Sites::Site, std::uint32_t>;

/// Closes itself, so that no hook can outlive it.
struct OwnedWatch : Watch {
  using Watch::Watch;
  ~OwnedWatch() { close_watch(*this); }

  [[nodiscard]] std::vector<Row> rows(const std::vector<Held>& held) const {
    std::vector<Row> result;
    result.reserve(held.size());
    for (const Held& each : held) {
      result.emplace_back(each.address, each.bytes, sites[each.site], each.step);
    }
    return result;
  }
};

void make_watch(OwnedWatch* place, nb::handle call_code, nb::handle backward_code,
                const std::vector<nb::str>& hidden, nb::handle model, const nb::dict& modules,
                std::uint64_t limit, Name pretending) {
  Landmarks landmarks{call_code.ptr(), backward_code.ptr(), {}, model.ptr(), {}};
  for (const nb::str& folder : hidden) landmarks.hidden.emplace_back(stored_text(folder.ptr()));
  landmarks.paths.reserve(modules.size());
  for (const auto [path, each] : modules) {
    if (!each.is(model)) landmarks.paths.emplace(each.ptr(), as<std::string>(path, "a path"));
  }
  new (place) OwnedWatch(std::move(landmarks), limit, pretending);
}

Request request_of(std::uint64_t bytes, nb::handle dtype, nb::handle shape) {
  Request request = Request::buffer("", bytes);
  if (!PyTuple_Check(shape.ptr())) return request;
  read(dtype, request.dtype, "dtype");
  request.shaped = request.shape.resize(nb::len(shape));
  for (std::size_t axis = 0; axis < request.shape.rank(); ++axis) {
    const nb::handle size = PyTuple_GET_ITEM(shape.ptr(), static_cast<Py_ssize_t>(axis));
    request.shaped &= nb::try_cast(size, request.shape[axis], /*convert=*/false);
  }
  return request;
}

/// Runs `work` with the lock. Its arguments and its result are converted without it.
template <class Result, class... Arguments>
auto locked(Result (*work)(OwnedWatch&, Arguments...)) {
  return [work](OwnedWatch& self, Arguments... arguments) {
    const auto lock = lock_watches();
    return work(self, arguments...);
  };
}

void bind_counting(nb::class_<OwnedWatch>& watch) {
  watch
      .def(
          "allocated",
          [](OwnedWatch& self, Name name, std::uint64_t address, std::uint64_t bytes,
             nb::handle dtype, nb::handle shape) {
            const Request request = request_of(bytes, dtype, shape);
            const auto lock = lock_watches();
            self.allocated(self.device(name), address, request);
          },
          "device"_a, "address"_a, "bytes"_a, "dtype"_a, "shape"_a.none())
      .def(
          "adopt",
          [](OwnedWatch& self, Name name, std::uint64_t address, std::uint64_t bytes,
             nb::handle dtype, nb::handle shape, Name label, bool relabel) {
            const Request request = request_of(bytes, dtype, shape);
            const auto lock = lock_watches();
            self.adopt(self.device(name), address, request, label, relabel);
          },
          "device"_a, "address"_a, "bytes"_a, "dtype"_a, "shape"_a.none(), "label"_a, "relabel"_a)
      .def("freed", locked(+[](OwnedWatch& self, Name name, std::uint64_t address) {
             self.freed(name, address);
           }))
      .def("has_room",
           locked(+[](OwnedWatch& self, Name name, std::uint64_t address, std::uint64_t bytes) {
             const Watch::Device& device = self.device(name);
             const memory::Live* known = device.table.find(address);
             return device.has_room(bytes - std::min(bytes, known != nullptr ? known->bytes : 0));
           }))
      .def("refused", locked(+[](OwnedWatch& self, Name name, std::uint64_t bytes) {
             self.failed({name, bytes, /*refused=*/true});
           }))
      .def("optimizer_stepped", locked(+[](OwnedWatch& self) { self.optimizer_stepped(); }))
      .def("step_ended_by_user", locked(+[](OwnedWatch& self) { self.step_ended_by_user(); }));
}

void bind_reading(nb::class_<OwnedWatch>& watch) {
  watch.def("limits", [](OwnedWatch& self, Name name) { return self.limits(name); })
      .def("devices", locked(+[](OwnedWatch& self) {
             std::vector<std::string> names;
             for (const Watch::Device& each : self.devices) names.push_back(each.name);
             return names;
           }))
      .def("held",
           locked(+[](OwnedWatch& self, Name name) { return self.rows(self.device(name).held()); }))
      .def("levels", locked(+[](OwnedWatch& self, Name name) {
             const auto& levels = self.device(name).levels;
             return std::vector<std::uint64_t>(levels.begin(), levels.end());
           }))
      .def("steps", locked(+[](OwnedWatch& self) {
             return std::tuple(self.first_step, self.step, self.step_began_with_call);
           }))
      .def("take_failure", locked(+[](OwnedWatch& self) {
             const auto found = self.take_failure();
             return found ? std::optional(std::tuple(found->device, found->wanted, found->refused,
                                                     found->allocated, found->reserved,
                                                     self.rows(found->held)))
                          : std::nullopt;
           }))
      .def("snapshot", [](OwnedWatch& self, Name name, std::size_t most) {
        auto lock = lock_watches();
        const MemorySnapshot snapshot = self.device(name).ledger.snapshot(most);
        lock.unlock();
        return Py(snapshot);
      });
}

}  // namespace

void bind_torch(nb::module_& module) {
  // The collector cannot see what a watch refers to. Its owner keeps that alive while it is open.
  nb::class_<OwnedWatch> watch(module, "Watch");
  watch
      .def("__init__", make_watch, "call_code"_a.none(), "backward_code"_a.none(), "hidden"_a,
           "model"_a.none(), "modules"_a, "limit"_a, "pretending"_a)
      .def("open", [](OwnedWatch& self) { open_watch(self); })
      .def("close", [](OwnedWatch& self) { close_watch(self); });
  bind_counting(watch);
  bind_reading(watch);

  module.attr("frames_are_readable") = PythonFrame::readable;
  module.attr("refusal_text") = refusal_text;
  module.def("hook_allocators", hook_allocators);
  module.def("hook_errors", [](nb::handle on_error, nb::handle out_of_memory) {
    return hook_errors(on_error.inc_ref().ptr(), out_of_memory.inc_ref().ptr());
  });
  module.def(
      "unwatched",
      [](nb::handle work) {
        const Unwatched own;
        return work();
      },
      nb::sig("def unwatched(work: collections.abc.Callable[[], object], /) -> typing.Any"));
  // For sys.monitoring, which reports every exception. Most are of no interest, and must be cheap.
  module.def("raise_filter", [](const nb::tuple& kinds, const nb::object& on_error) {
    return nb::cpp_function([kinds, on_error](nb::handle, nb::handle, nb::handle error) {
      if (PyErr_GivenExceptionMatches(error.ptr(), kinds.ptr()) == 0 || Unwatched::now()) return;
      const Unwatched own;
      try {
        on_error(error);
      } catch (const nb::python_error& problem) {
        if (!problem.matches(PyExc_Exception)) throw;  // Only an interrupt takes the error's place.
      }
    });
  });
}

}  // namespace plainfault::python
