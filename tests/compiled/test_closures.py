"""Lambdas and inner functions in compiled systems give what they give in Python."""

import numpy as np
import pytest

from engine import App, ColumnComponent, EngineError, Entity


class Cell(ColumnComponent):
    result: float = 0.0


FACTOR = 3


def twice(function, value):
    return function(function(value))


def adder(amount):
    if amount > 2:
        return lambda value: value - amount
    add = lambda value: value + amount  # noqa: E731
    amount *= 10
    return lambda value: add(value) * 2


def reads_parameters_and_globals(entity: Entity, cell: Cell):
    cell.result = twice(lambda value: value * FACTOR + entity + cell.result, 1)


def sees_a_later_assignment(entity: Entity, cell: Cell):
    def get():
        return amount

    amount = 1
    first = get()
    if entity % 2:
        amount = 2.5
    entity += 10
    cell.result = first + get() * 10 + twice(lambda value: value + entity, 0) * 100


def sees_each_turn_of_a_loop(entity: Entity, cell: Cell):
    def grown():
        return total * 2 + step

    total = np.ones(2)
    for step in range(entity):  # noqa: B007
        total = grown()
    cell.result = total.sum()


def keeps_a_default_from_when_it_was_made(entity: Entity, cell: Cell):
    amount = entity

    def mix(a: float | None, b: "int" = amount, *rest: list[int], c: Cell = cell, d=amount * 2) -> float:
        return a + b * 10 + len(rest) * 100 + d * 1000 + c.result

    amount = 0
    cell.result = mix(1) + mix(2, 3, 4, 5, d=amount)


def outlives_the_call_that_made_it(entity: Entity, cell: Cell):
    functions = (adder(entity), adder(1))
    cell.result = functions[0](100) + functions[1](1000)


def is_nested_twice(entity: Entity, cell: Cell):
    def outer(scale):
        return lambda value: value * scale + offset

    inner = outer(entity)
    offset = 7
    cell.result = inner(2)


def is_chosen_at_run_time(entity: Entity, cell: Cell):
    chosen = None
    for step in range(entity - 1):
        chosen = (lambda kept=step: kept) if step % 2 else (lambda: -step)  # noqa: B023
    cell.result = chosen() if chosen else 0.5


def changes_a_component(entity: Entity, cell: Cell):
    def add(amount):
        cell.result += amount

    add(entity)
    add(0.5)


def make_system(outside):
    def reads_a_variable_from_outside_the_system(entity: Entity, cell: Cell):
        cell.result = twice(lambda value: value * outside + entity, 1)

    return reads_a_variable_from_outside_the_system


def results_of(system, *, compiled=True):
    app = App()
    entities = app.world.spawn_many(5, Cell())
    app.each(system, compiled=compiled)
    app.step(2)
    return [app.world.get(entity, Cell).result for entity in entities]


@pytest.mark.parametrize(
    "system",
    [
        reads_parameters_and_globals,
        sees_a_later_assignment,
        sees_each_turn_of_a_loop,
        keeps_a_default_from_when_it_was_made,
        outlives_the_call_that_made_it,
        is_nested_twice,
        is_chosen_at_run_time,
        changes_a_component,
        make_system(4.0),
    ],
)
def test_an_inner_function_gives_what_python_gives(system):
    assert results_of(system) == results_of(system, compiled=False)


@pytest.mark.parametrize("compiled", [True, False])
def test_reading_a_variable_that_has_no_value_yet_raises(compiled):
    def early(entity: Entity, cell: Cell):
        if entity < 3:
            amount = 1
        cell.result = twice(lambda value: value + amount, 0)

    with pytest.raises(NameError, match=r"amount.*for entity 3"):
        results_of(early, compiled=compiled)


def test_an_inner_function_may_not_set_an_outer_variable():
    def count(cell: Cell):
        total = 0

        def add():
            nonlocal total
            total += 1

        add()

    with pytest.raises(EngineError, match="can't set an outer function's variable; return the value"):
        results_of(count)


def test_an_inner_function_may_not_call_itself():
    def count(entity: Entity, cell: Cell):
        def down(number):
            return down(number - 1) if number else 0

        cell.result = down(entity)

    with pytest.raises(EngineError, match="down calls itself"):
        results_of(count)


def test_a_lambda_sees_a_global_change(monkeypatch):
    app = App()
    entity = app.world.spawn(Cell())

    @app.each
    def copy(cell: Cell):
        cell.result = twice(lambda _: FACTOR, 0)

    app.step()
    monkeypatch.setitem(globals(), "FACTOR", 8)
    app.step()
    assert app.world.get(entity, Cell).result == 8
