"""From plain Python functions to machine code, with Python's results. It knows nothing of entities.

numba reads the bytecode (`flow`), `interpreter` follows it with `values` that stand for what will
exist at run time, and LLVM optimises what they wrote (`code`, `machine`).
"""
