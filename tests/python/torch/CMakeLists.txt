# One process for all of them, since importing PyTorch takes longer than most of its tests.
python_test(torch .)
set_tests_properties(python.torch PROPERTIES TIMEOUT 1200)

# The same tests with the oldest Python and PyTorch that are supported.
set(PLAINFAULT_OLDEST_PYTHON "${PROJECT_SOURCE_DIR}/build/venvs/oldest/bin/python" CACHE FILEPATH
    "The Python that has the oldest PyTorch")
add_test(NAME python.torch_oldest
         COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/oldest.sh" "${PLAINFAULT_OLDEST_PYTHON}"
                 "${CMAKE_CURRENT_BINARY_DIR}/oldest" -G "${CMAKE_GENERATOR}"
                 "-DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER}"
                 "-DCMAKE_CXX_COMPILER_LAUNCHER=${CMAKE_CXX_COMPILER_LAUNCHER}"
                 "-DPLAINFAULT_WERROR=${PLAINFAULT_WERROR}")
set_tests_properties(python.torch_oldest PROPERTIES LABELS python TIMEOUT 1200 SKIP_RETURN_CODE 77)
