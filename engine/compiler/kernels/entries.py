"""The ways into a kernel: as a Python function that checks its arguments, or as a C function.

A `Py_ssize_t` is passed as a pointer, which is as wide as it on every target, so one text suits them all.
"""

import ctypes
from contextlib import suppress

import numpy as np

from engine.compiler import numbers
from engine.compiler.code import NULL, Reg, whole
from engine.compiler.kernels.arrays import GLOBALS_ARE_CONSTANT, KernelArray, interned
from engine.compiler.kernels.interpreter import KernelInterpreter
from engine.compiler.phi import as_number
from engine.compiler.runtime.kernels import EntryContext
from engine.compiler.runtime.signatures import ArgumentType, ArrayType, KernelFunction, TupleType
from engine.compiler.values import NONE, CompileError, Const, DeadEnd, Number, Tuple, Value

_UNBOUNDED = Const(1 << 62)
"""The length of an array that is known only by a pointer."""

# The parameters of a Python function that is written in C with METH_FASTCALL.
_SELF = Reg("ptr", "%self")
_ARGUMENTS = Reg("ptr", "%arguments")
_COUNT = Reg("ptr", "%count")

# From Python's C API.
_METHOD_DEF = "{ptr, ptr, i32, ptr}"
_METH_FASTCALL = 0x80
_PY_EQ = 2
_HEADER_WORDS = object.__basicsize__ // ctypes.sizeof(ctypes.c_void_p)
"""The size of every object's header. Its last word is the object's type."""

# From numpy's C API: PyArrayObject, the numbers of its fields, and its flags.
_ARRAY_OBJECT = f"{{[{_HEADER_WORDS} x ptr], ptr, i32, ptr, ptr, ptr, ptr, i32}}"
_DATA_FIELD = 1
_DIMENSIONS_FIELD = 2
_SHAPE_FIELD = 3
_DTYPE_FIELD = 6
_FLAGS_FIELD = 7
_CONTIGUOUS = 0x1
_ALIGNED = 0x100
_WRITEABLE = 0x400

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
  %dimensions.at = getelementptr {_ARRAY_OBJECT}, ptr %it, i32 0, i32 {_DIMENSIONS_FIELD}
  %dtype.at = getelementptr {_ARRAY_OBJECT}, ptr %it, i32 0, i32 {_DTYPE_FIELD}
  %flags.at = getelementptr {_ARRAY_OBJECT}, ptr %it, i32 0, i32 {_FLAGS_FIELD}
  %own.dimensions = load i32, ptr %dimensions.at
  %own.dtype = load ptr, ptr %dtype.at
  %own.flags = load i32, ptr %flags.at
  %equal = call i32 @PyObject_RichCompareBool(ptr %own.dtype, ptr %dtype, i32 {_PY_EQ})
  %shared.flags = and i32 %own.flags, %flags
  %has.dtype = icmp eq i32 %equal, 1
  %has.dimensions = icmp eq i32 %own.dimensions, %dimensions
  %has.flags = icmp eq i32 %shared.flags, %flags
  %has.both = and i1 %has.dtype, %has.dimensions
  %suits = and i1 %has.both, %has.flags
  ret i1 %suits
}}"""
"""Tests whether an object is an array with this dtype, this many dimensions, and at least these flags."""


def write_c_function(
    builder: KernelInterpreter,
    function: KernelFunction,
    signature: TupleType,
    name: str,
    *,
    is_exported: bool,
) -> str:
    """Returns its definition. If the kernel fails, the C function returns zero."""
    parameters = []
    arguments = []
    for index, expected in enumerate(signature.items):
        parameter, argument = _c_parameter(f"%argument{index}", expected)
        parameters.append(str(parameter))
        arguments.append(argument)
    result = builder.call(Const(function), *arguments)
    if result is NONE:
        result_type = "void"
        builder.do("ret void")
    else:
        reg = as_number(builder, result).reg
        result_type = reg.type
        builder.do(f"ret {reg}")
    for failure in builder.failures:
        builder.here = failure.block
        builder.do("ret void" if result is NONE else f"ret {result_type} zeroinitializer")
    start = "define" if is_exported else "define internal"
    return f"{start} {result_type} @{name}({', '.join(parameters)}) nounwind {{\n{builder.body()}\n}}"


def _c_parameter(name: str, expected: ArgumentType) -> tuple[Reg, Value]:
    """A parameter's register, and what the kernel sees it as."""
    if isinstance(expected, ArrayType) and expected.is_pointer:
        pointer = Reg("ptr", name)
        return pointer, KernelArray(pointer, (_UNBOUNDED,), interned(np.dtype(expected.dtype)))
    if expected is int or expected is float:
        reg = Reg(numbers.held_as(expected), name)
        return reg, Number(reg, expected)
    raise CompileError("a kernel that takes pointers may take only ints and floats with them")


class PythonEntry:
    """Writes a kernel as a Python function, which checks and unboxes its arguments, and boxes the result.

    The function releases the GIL while the kernel runs. Its `self` is laid out by `EntryContext`.
    """

    def __init__(self, builder: KernelInterpreter) -> None:
        self._builder = builder
        self._mismatch = builder.block()
        """The block for arguments that don't suit this signature."""
        self._array_pointers: list[Reg] = []
        """The data of each array among the arguments."""

    def write(self, function: KernelFunction, signature: TupleType) -> str:
        """Returns the module's definitions. The entry is the function's PyMethodDef."""
        builder = self._builder
        arguments = self._unbox_arguments(signature)
        thread_state = self._call_api("PyEval_SaveThread", "ptr")
        with suppress(DeadEnd):
            result = builder.call(Const(function), *arguments)
            self._call_void_api("PyEval_RestoreThread", thread_state)
            builder.do(f"ret {self._box(result)}")
        self._write_failures(thread_state)
        self._write_mismatch()
        name = builder.constant_bytes(function.__name__.encode() + b"\0")
        lines = [
            _IS_ARRAY,
            *self._define_required_flags(),
            f"define internal ptr @function({_SELF}, {_ARGUMENTS}, {_COUNT}) nounwind {{",
            builder.body(),
            "}",
            f"@entry = constant {_METHOD_DEF} {{{name}, ptr @function, i32 {_METH_FASTCALL}, ptr null}}",
        ]
        return "\n".join(lines)

    def _define_required_flags(self) -> list[str]:
        """Only once the kernel has been written is it known which arrays must be writeable."""
        written = self._builder.written_pointers()
        if any(pointer.text.startswith("@bytes") for pointer in written):
            raise CompileError(GLOBALS_ARE_CONSTANT)
        definitions = []
        for index, pointer in enumerate(self._array_pointers):
            flags = _CONTIGUOUS | _ALIGNED
            if pointer in written:
                flags |= _WRITEABLE
            definitions.append(f"@flags{index} = internal constant i32 {flags}")
        return definitions

    def _write_failures(self, thread_state: Reg) -> None:
        """Every failure jumps to one block, which has Python raise with the message."""
        builder = self._builder
        if not builder.failures:
            return
        report = builder.block()
        for failure in builder.failures:
            builder.here = failure.block
            builder.jump(report)
        builder.here = report
        message = builder.phi(report, builder.failures)
        self._call_void_api("PyEval_RestoreThread", thread_state)
        text = self._checked_new(self._call_api("PyUnicode_FromString", "ptr", message))
        arguments = builder.cell("ptr")
        builder.store(text, arguments)
        result = self._call_back("on_failure", arguments, self._as_size(1))
        self._call_void_api("Py_DecRef", text)
        builder.do(f"ret {result}")

    def _write_mismatch(self) -> None:
        self._builder.here = self._mismatch
        self._call_void_api("PyErr_Clear")
        self._builder.do(f"ret {self._call_back('on_mismatch', _ARGUMENTS, _COUNT)}")

    # Arguments

    def _unbox_arguments(self, signature: TupleType) -> list[Value]:
        self._require_equal(self._as_int(_COUNT), len(signature.items))
        arguments = []
        for index, expected in enumerate(signature.items):
            arguments.append(self._unbox(self._builder.load("ptr", _ARGUMENTS, index), expected))
        return arguments

    def _unbox(self, boxed: Reg, expected: ArgumentType) -> Value:
        if isinstance(expected, ArrayType):
            return self._unbox_array(boxed, expected)
        if isinstance(expected, TupleType):
            return self._unbox_tuple(boxed, expected)
        if expected is bool:
            reg = self._builder.op("icmp ne", self._call_api("PyObject_IsTrue", "i32", boxed), 0)
        elif expected is int:
            reg = self._call_api("PyLong_AsLongLong", "i64", boxed)
        else:
            reg = self._call_api("PyFloat_AsDouble", "double", boxed)
        self._require_equal(self._call_api("PyErr_Occurred", "ptr"), NULL)
        return Number(reg, expected)

    def _unbox_tuple(self, boxed: Reg, expected: TupleType) -> Tuple:
        size = self._as_int(self._call_api("PyTuple_Size", "ptr", boxed))
        self._require_equal(size, len(expected.items))
        items = []
        for index, item_type in enumerate(expected.items):
            items.append(self._unbox(self._tuple_item(boxed, index), item_type))
        return Tuple(tuple(items), expected.cls)

    def _unbox_array(self, boxed: Reg, expected: ArrayType) -> KernelArray:
        builder = self._builder
        array_number = len(self._array_pointers)
        flags = builder.load("i32", Reg("ptr", f"@flags{array_number}"))
        dimensions = Reg("i32", str(expected.dimensions))
        ndarray = self._context("ndarray")
        dtype = self._tuple_item(_SELF, len(EntryContext._fields) + array_number)
        self._require(builder.invoke("@is_array", "i1", boxed, ndarray, dtype, dimensions, flags))

        data = self._array_field(boxed, _DATA_FIELD)
        self._array_pointers.append(data)
        sizes = self._array_field(boxed, _SHAPE_FIELD)
        lengths = [self._as_int(builder.load("ptr", sizes, axis)) for axis in range(expected.dimensions)]
        shape: list[Value] = [Number(length, int) for length in lengths]
        if expected.width:
            self._require_equal(lengths[-1], expected.width)
            shape[-1] = Const(expected.width)
        return KernelArray(data, tuple(shape), interned(np.dtype(expected.dtype)))

    def _array_field(self, array: Reg, field: int) -> Reg:
        address = self._builder.value("ptr", f"getelementptr {_ARRAY_OBJECT}, {array}, i32 0, i32 {field}")
        return self._builder.load("ptr", address)

    def _require(self, condition: Reg) -> None:
        self._builder.leave_unless(condition, self._mismatch, is_rare=True)

    def _require_equal(self, actual: Reg, expected: Reg | int) -> None:
        self._require(self._builder.op("icmp eq", actual, expected))

    # The result

    def _box(self, value: Value) -> Reg:
        """A new reference to a Python object."""
        builder = self._builder
        if value is NONE:
            none = self._context("none")
            self._call_void_api("Py_IncRef", none)
            return none
        if isinstance(value, Tuple):
            boxed = self._checked_new(self._call_api("PyTuple_New", "ptr", self._as_size(len(value.items))))
            for index, item in enumerate(value.items):
                self._call_api("PyTuple_SetItem", "i32", boxed, self._as_size(index), self._box(item))
            return boxed
        number = as_number(builder, value)
        if number.cls is bool:
            as_long = builder.cast("inttoptr", builder.cast("zext", number.reg, "i64"), "ptr")
            return self._call_api("PyBool_FromLong", "ptr", as_long)
        name = "PyFloat_FromDouble" if number.cls is float else "PyLong_FromLongLong"
        return self._checked_new(self._call_api(name, "ptr", number.reg))

    def _checked_new(self, new_object: Reg) -> Reg:
        """Return from the function if there was no memory for the object. Python has set the exception."""
        builder = self._builder
        failed, passed = builder.branch(builder.op("icmp eq", new_object, NULL), is_rare=True)
        builder.here = failed
        builder.do("ret ptr null")
        builder.here = passed
        return new_object

    # Python's stable C API

    def _call_api(self, name: str, result_type: str, *arguments: Reg) -> Reg:
        self._declare(name, result_type, arguments)
        return self._builder.invoke(f"@{name}", result_type, *arguments)

    def _call_void_api(self, name: str, *arguments: Reg) -> None:
        self._declare(name, "void", arguments)
        self._builder.do(f"call void @{name}({', '.join(map(str, arguments))})")

    def _declare(self, name: str, result_type: str, arguments: tuple[Reg, ...]) -> None:
        types = ", ".join(argument.type for argument in arguments)
        self._builder.declarations[name] = f"declare {result_type} @{name}({types}) nounwind"

    def _call_back(self, field: str, arguments: Reg, count: Reg) -> Reg:
        """Call one of the Python functions in the `EntryContext`."""
        return self._call_api("PyObject_Vectorcall", "ptr", self._context(field), arguments, count, NULL)

    def _context(self, field: str) -> Reg:
        return self._tuple_item(_SELF, EntryContext._fields.index(field))

    def _tuple_item(self, boxed: Reg, index: int) -> Reg:
        return self._call_api("PyTuple_GetItem", "ptr", boxed, self._as_size(index))

    def _as_size(self, number: int) -> Reg:
        return self._builder.cast("inttoptr", whole(number), "ptr")

    def _as_int(self, size: Reg) -> Reg:
        return self._builder.cast("ptrtoint", size, "i64")
