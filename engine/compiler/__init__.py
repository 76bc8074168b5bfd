"""From plain Python functions to machine code, with Python's results. It knows nothing of entities.

`bytecode` and `flow` read a function, and `interpreter` follows it with `values` that stand for what will
exist at run time. LLVM optimises what they wrote (`code`, `machine`), and `linker` makes it ready to load.
`kernels` does the same for the engine's own loops over arrays.
"""
