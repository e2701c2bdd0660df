target_sources(plainfault_plainfault PRIVATE counts.cpp file.cpp rows.cpp size.cpp)
