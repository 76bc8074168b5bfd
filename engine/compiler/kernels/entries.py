"""The ways into a kernel: as a Python function that checks its arguments, or as a C function.

Python's sizes are passed as pointers, which are as wide on every target, so one text suits them all.
"""

import ctypes
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from engine.compiler import numbers
from engine.compiler.code import FALSE, Reg, whole
from engine.compiler.kernels.arrays import Array, interned
from engine.compiler.kernels.interpreter import KernelInterpreter
from engine.compiler.phi import as_number
from engine.compiler.runtime.signatures import ArrayType, TupleType, Type
from engine.compiler.values import NONE, CompileError, Const, DeadEnd, Number, Tuple, Value

_NULL = Reg("ptr", "null")
_NEXT_SIGNATURE, _FAIL, _NONE, _NDARRAY, _FIRST_DTYPE = range(5)
"""The items of the tuple that `native.kernels` gives a function as its `self`."""
_METHOD = "{ptr, ptr, i32, ptr}"
"""Python's PyMethodDef."""
_FASTCALL = 0x80
_CONTIGUOUS_AND_ALIGNED = 0x101
_WRITEABLE = 0x400
_HEADER_WORDS = object.__basicsize__ // ctypes.sizeof(ctypes.c_void_p)
_ARRAY = f"{{[{_HEADER_WORDS} x ptr], ptr, i32, ptr, ptr, ptr, ptr, i32}}"
"""numpy's PyArrayObject. The header's last word is the object's type."""
_DATA, _DIMENSIONS, _SHAPE, _DTYPE, _FLAGS = 1, 2, 3, 6, 7
_UNBOUNDED = Const(1 << 62)

_IS_ARRAY = f"""
declare i32 @PyType_IsSubtype(ptr, ptr) nounwind
declare i32 @PyObject_RichCompareBool(ptr, ptr, i32) nounwind
define internal i1 @is_array(ptr %it, ptr %ndarray, ptr %dtype, i32 %dimensions, i32 %flags) noinline {{
  %type.at = getelementptr ptr, ptr %it, i32 {_HEADER_WORDS - 1}
  %type = load ptr, ptr %type.at
  %derives = call i32 @PyType_IsSubtype(ptr %type, ptr %ndarray)
  %is.array = icmp ne i32 %derives, 0
  br i1 %is.array, label %array, label %other
other:
  ret i1 false
array:
  %dimensions.at = getelementptr {_ARRAY}, ptr %it, i32 0, i32 {_DIMENSIONS}
  %dtype.at = getelementptr {_ARRAY}, ptr %it, i32 0, i32 {_DTYPE}
  %flags.at = getelementptr {_ARRAY}, ptr %it, i32 0, i32 {_FLAGS}
  %own.dimensions = load i32, ptr %dimensions.at
  %own.dtype = load ptr, ptr %dtype.at
  %own.flags = load i32, ptr %flags.at
  %equal = call i32 @PyObject_RichCompareBool(ptr %own.dtype, ptr %dtype, i32 2)
  %shared.flags = and i32 %own.flags, %flags
  %has.dtype = icmp eq i32 %equal, 1
  %has.dimensions = icmp eq i32 %own.dimensions, %dimensions
  %has.flags = icmp eq i32 %shared.flags, %flags
  %has.both = and i1 %has.dtype, %has.dimensions
  %suits = and i1 %has.both, %has.flags
  ret i1 %suits
}}"""


def write_c_function(
    c: KernelInterpreter, function: Callable[..., Any], signature: TupleType, heading: str
) -> str:
    """`heading` has a {} for the type that it returns. If the kernel fails, it returns zero."""
    parameters = [_c_parameter(f"%argument{index}", each) for index, each in enumerate(signature.items)]
    result = c.call(Const(function), *parameters)
    reg = None if result is NONE else as_number(c, result).reg
    c.do(f"ret {reg or 'void'}")
    for _, block in c.failures:
        c.here = block
        c.do(f"ret {reg.type} zeroinitializer" if reg else "ret void")
    regs = ", ".join(str(each.pointer if isinstance(each, Array) else each.reg) for each in parameters)
    return f"define {heading.format(reg.type if reg else 'void')}({regs}) nounwind {{\n{c.body()}\n}}"


def _c_parameter(name: str, expected: Type) -> Array | Number:
    if isinstance(expected, ArrayType) and not expected.dimensions:
        return Array(Reg("ptr", name), (_UNBOUNDED,), interned(expected.dtype))
    if expected is int or expected is float:
        return Number(Reg(numbers.held_as(expected), name), expected)
    raise CompileError("a kernel that takes pointers may take only ints and floats with them")


class PythonEntry:
    """It lets other threads run while the kernel does."""

    def __init__(self, c: KernelInterpreter) -> None:
        self._c = c
        self._mismatch = c.block()
        self._arrays: list[Reg] = []
        """The data of each array among the arguments."""

    def write(self, function: Callable[..., Any], signature: TupleType) -> str:
        c = self._c
        given = Reg("ptr", "%arguments")
        self._require(c.op("icmp eq", self._as_int(Reg("ptr", "%count")), len(signature.items)))
        arguments = [self._unbox(c.load("ptr", given, k), each) for k, each in enumerate(signature.items)]
        state = self._api("PyEval_SaveThread", "ptr")
        with suppress(DeadEnd):
            result = c.call(Const(function), *arguments)
            self._api("PyEval_RestoreThread", "void", state)
            c.do(f"ret {self._box(result)}")
        self._write_failures(state)
        c.here = self._mismatch
        self._api("PyErr_Clear", "void")
        c.do(f"ret {self._call_own(_NEXT_SIGNATURE, given, Reg('ptr', '%count'))}")
        name = c.constant_bytes(function.__name__.encode() + b"\0")
        return "\n".join(
            [
                _IS_ARRAY,
                *self._needed_flags(),
                "define internal ptr @function(ptr %self, ptr %arguments, ptr %count) nounwind {",
                c.body(),
                "}",
                f"@entry = constant {_METHOD} {{{name}, ptr @function, i32 {_FASTCALL}, ptr null}}",
            ]
        )

    def _needed_flags(self) -> list[str]:
        """Only now is it known which arrays must be writeable."""
        written = self._c.written_pointers()
        if any(each.text.startswith("@bytes") for each in written):
            raise CompileError("a kernel can't change a global")
        flags = (_CONTIGUOUS_AND_ALIGNED | (_WRITEABLE if data in written else 0) for data in self._arrays)
        return [f"@flags{index} = internal constant i32 {each}" for index, each in enumerate(flags)]

    def _write_failures(self, state: Reg) -> None:
        c = self._c
        if not c.failures:
            return
        report = c.block()
        for _, block in c.failures:
            c.here = block
            c.jump(report)
        c.here = report
        message = c.phi(report, c.failures)
        self._api("PyEval_RestoreThread", "void", state)
        text = self._made(self._api("PyUnicode_FromString", "ptr", message))
        arguments = c.cell("ptr")
        c.store(text, arguments)
        raised = self._call_own(_FAIL, arguments, self._as_size(1))
        self._api("Py_DecRef", "void", text)
        c.do(f"ret {raised}")

    def _unbox(self, given: Reg, expected: Type) -> Value:
        c = self._c
        if isinstance(expected, ArrayType):
            return self._unbox_array(given, expected)
        if isinstance(expected, TupleType):
            size = self._as_int(self._api("PyTuple_Size", "ptr", given))
            self._require(c.op("icmp eq", size, len(expected.items)))
            items = (self._unbox(self._item(given, k), each) for k, each in enumerate(expected.items))
            return Tuple(tuple(items), expected.cls)
        if expected is bool:
            reg = c.op("icmp ne", self._api("PyObject_IsTrue", "i32", given), 0)
        elif expected is int:
            reg = self._api("PyLong_AsLongLong", "i64", given)
        else:
            reg = self._api("PyFloat_AsDouble", "double", given)
        self._require(c.op("icmp eq", self._api("PyErr_Occurred", "ptr"), _NULL))
        return Number(reg, expected)

    def _unbox_array(self, given: Reg, expected: ArrayType) -> Array:
        c = self._c
        index = len(self._arrays)
        flags = c.load("i32", Reg("ptr", f"@flags{index}"))
        dimensions = Reg("i32", str(expected.dimensions))
        kinds = self._own(_NDARRAY), self._own(_FIRST_DTYPE + index)
        self._require(c.invoke("@is_array", "i1", given, *kinds, dimensions, flags))
        data, sizes = (
            c.load("ptr", c.value("ptr", f"getelementptr {_ARRAY}, {given}, i32 0, i32 {field}"))
            for field in (_DATA, _SHAPE)
        )
        self._arrays.append(data)
        lengths = [self._as_int(c.load("ptr", sizes, axis)) for axis in range(expected.dimensions)]
        shape: list[Value] = [Number(each, int) for each in lengths]
        if expected.width:
            self._require(c.op("icmp eq", lengths[-1], expected.width))
            shape[-1] = Const(expected.width)
        return Array(data, tuple(shape), interned(expected.dtype))

    def _box(self, value: Value) -> Reg:
        c = self._c
        if value is NONE:
            none = self._own(_NONE)
            self._api("Py_IncRef", "void", none)
            return none
        if isinstance(value, Tuple):
            made = self._made(self._api("PyTuple_New", "ptr", self._as_size(len(value.items))))
            for index, item in enumerate(value.items):
                self._api("PyTuple_SetItem", "i32", made, self._as_size(index), self._box(item))
            return made
        number = as_number(c, value)
        if number.cls is bool:
            return self._api(
                "PyBool_FromLong", "ptr", c.cast("inttoptr", c.cast("zext", number.reg, "i64"), "ptr")
            )
        name = "PyFloat_FromDouble" if number.cls is float else "PyLong_FromLongLong"
        return self._made(self._api(name, "ptr", number.reg))

    def _made(self, new: Reg) -> Reg:
        """A new object. If there was no memory for it, Python has set the exception."""
        c = self._c
        c.here, fine = c.branch(c.op("icmp eq", new, _NULL), rare=True)
        c.do("ret ptr null")
        c.here = fine
        return new

    def _api(self, name: str, kind: str, *arguments: Reg) -> Reg:
        """Call a function of Python's stable C API."""
        c = self._c
        c.declarations[name] = (
            f"declare {kind} @{name}({', '.join(each.type for each in arguments)}) nounwind"
        )
        if kind != "void":
            return c.invoke(f"@{name}", kind, *arguments)
        c.do(f"call void @{name}({', '.join(map(str, arguments))})")
        return FALSE

    def _call_own(self, index: int, arguments: Reg, count: Reg) -> Reg:
        return self._api("PyObject_Vectorcall", "ptr", self._own(index), arguments, count, _NULL)

    def _own(self, index: int) -> Reg:
        return self._item(Reg("ptr", "%self"), index)

    def _item(self, items: Reg, index: int) -> Reg:
        return self._api("PyTuple_GetItem", "ptr", items, self._as_size(index))

    def _require(self, condition: Reg) -> None:
        self._c.leave_unless(condition, self._mismatch, is_rare=True)

    def _as_size(self, number: int) -> Reg:
        return self._c.cast("inttoptr", whole(number), "ptr")

    def _as_int(self, size: Reg) -> Reg:
        return self._c.cast("ptrtoint", size, "i64")
