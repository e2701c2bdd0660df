plainfault_test(address_ranges_test LABEL run SOURCES address_ranges_test.cpp)

plainfault_add_folders(bounds cuda driver_api ptx run)
