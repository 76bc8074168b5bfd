"""Reflection: one description of each class, read from its annotations, for all code that stores or shows it.

| file | what it does |
| --- | --- |
| `kinds.py` | the kinds of value that fit in a column, and the annotations for them, such as `Vec3` |
| `shapes.py` | turns an annotation into a Shape |
| `array_kinds.py` | `IntArray` and `FloatArray`, whose lengths come from their fields' defaults |
| `fields.py` | lists the fields of a class, and builds an object from their values |
| `file_fields.py` | finds the fields that may name files |
| `checks.py` | refuses a value that doesn't suit its field |
| `outlines.py` | writes a class's fields as text, to tell later whether the class was edited |
| `copying.py`, `walking.py` | copy and visit nested values of any depth |
"""
