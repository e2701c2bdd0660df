plainfault_test(text_test LABEL text SOURCES text_test.cpp LIBRARIES plainfault::plainfault)
