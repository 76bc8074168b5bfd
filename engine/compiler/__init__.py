"""Compiles plain Python functions to machine code that gives Python's results. It knows nothing of entities.

A function goes through these steps:

1. `bytecode` reads it into `operations`, and `cfg` finds its loops and live variables.
2. `interpreter` and `frame` run those operations on `values`, which stand for what will exist at run time.
   Doing so writes LLVM's assembly language through a `translation.Translation`. Every call is inlined, or
   else replaced from `library`.
3. `llvm` optimises that text into an object file, and `linker` makes an image of it.
4. `runtime` stores, loads and runs images. A launch that has nothing to compile needs none of steps 1 to 3.

`kernels` adapts the steps to loops over arrays, and `elementary` is the compiler's own maths library.
"""
