python_benchmark(torch_explain explain.py)
python_benchmark(torch_compiled compiled.py)
