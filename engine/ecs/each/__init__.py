"""`App.each`: a function written for one entity, compiled into a loop over all that have its components.

docs/compiled.md is the manual. Read the modules in this order:

1. `parameters` reads the function's annotations, which say what each parameter gets.
2. `system` has `Each`, the system that the schedule calls in every tick.
3. `run` has `Run`, which holds what those calls need.
4. `uncompiled` carries out a Run in plain Python. It defines what compiled code must do.
5. `commands`, `random` and `others` are the three special parameters: Commands, Random and Others.
   Others reads from an `others_snapshot`, and `read_only` guards whatever an entity may not change.
6. `codegen` carries out a Run in machine code. Its own docstring leads through it.
"""
