#include <plainfault/backend/metal/library.hpp>
#include <plainfault/core/format.hpp>
#include <plainfault/fault/error.hpp>
#include <plainfault/fault/kernel_header.hpp>

#include "backend/metal/objects.hpp"
#include "text/rows.hpp"

namespace plainfault::metal {

Handle<MTL::Library> build(Ref<MTL::Device> device, std::string_view source, std::string_view name,
                           Ref<MTL::CompileOptions> options) {
  const auto refusal = [&](const std::string& reason, std::int64_t code) {
    std::string message;
    format_to(message, "cannot build {}: ", {name});
    return DriverError(message + text::escape_lines(reason), code);
  };
  if (device.objc() == nil) throw refusal("the device is nil", 0);
  const detail::Pool pool;
  NSString* whole = detail::to_native(with_kernel_header(source, name));
  if (whole == nil) throw refusal("the source is not UTF-8", 0);

  // A library may come with an error too, which then holds only warnings.
  NSError* error = nil;
  Handle<MTL::Library> library([device.objc() newLibraryWithSource:whole
                                                           options:options.objc()
                                                             error:&error]);
  if (library) return library;
  throw refusal(detail::from_native(error.domain) + " (" + std::to_string(error.code) + ")\n" +
                    detail::from_native(error.localizedDescription),
                error.code);
}

}  // namespace plainfault::metal
