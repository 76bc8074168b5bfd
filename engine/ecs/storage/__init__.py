"""Where entities and components are kept. docs/architecture.md has the reasons.

Three kinds of number meet here. An entity's *id* is what users see, and is never reused. Its *row* is its
index in the arrays that all entities share. A component's *slot* is its index in the arrays of its own type.
Row 0 and slot 0 mean "none". Rows and slots are reused and renumbered between ticks.

Read the files in this order:

- `arrays`: arrays that grow cheaply, a buffer of ids and a free list.
- `directory`: from an id to its row.
- `tree`: each row's parent and children.
- `rows`: the directory, the tree and each row's id, together.
- `table`: which rows have one type of component, and the table for plain Python objects.
- `column` and `pool`: how one field of a column component is checked and stored.
- `int_view`: the array that a handle gives for an IntArray.
- `column_arrays`: one array for each field of a column component, and how those grow.
- `column_table`: the table for column components, which gives each entity a slot in those arrays.
- `gathered`: the copies that stand in for a column while user code holds scattered slots as one array.
- `store`: the rows and all the tables. Every entity and component comes and goes through it.
- `selection`: cached answers to queries. `splicing` has the kernels that patch them.
"""
