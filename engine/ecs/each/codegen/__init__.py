"""The compiled side of `each`. It is imported on first use. Read the modules in this order:

1. `compiled_loop` loads a system's machine code, and runs it in every tick, with what `input_reader` packs.
2. `translating` writes the loop over entities as text for LLVM, and describes the result in a `program`.
   A loop that searches gets some `prefetching`.
3. The general compiler, `engine.compiler`, knows nothing of entities. These modules tell it what the
   parameters mean: `components` (with `pooled_fields`, `int_arrays` and `hierarchy`), `others`, `random`,
   `commands`, `input` and `scenery`. `members` serves two of those. Each writes its code to a Translation,
   `builder`.
4. `code_cache` keeps machine code between launches. `translation_cache` keeps Programs too, with the help
   of `object_index` and `pickling`, so that a warm launch need not translate.

A function that is handed to `builder.inputs`, or put in a DeferredCall, is called long after the translation
and is pickled with it. So it must never capture `builder` or the Run, or its system can't be cached.
"""
