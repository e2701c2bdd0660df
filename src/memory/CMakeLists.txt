target_sources(plainfault_plainfault PRIVATE
  attempt.cpp c_interface.cpp diagnosis.cpp error.cpp evidence.cpp failure.cpp first_uses.cpp fits.cpp
  in_flight.cpp ledger.cpp limits.cpp listeners.cpp packing.cpp phrases.cpp plan.cpp scope.cpp sites.cpp
  snapshot.cpp texture.cpp verdict.cpp)
