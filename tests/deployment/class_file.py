"""Reads what a JVM class file declares and what it links to (The Java Virtual Machine Specification, chapter 4)."""

import io
import re
import struct
from typing import NamedTuple

PUBLIC, PROTECTED, STATIC, INTERFACE, ABSTRACT = 0x1, 0x4, 0x8, 0x200, 0x400

_TEXT, _LONG, _DOUBLE, _CLASS, _FIELD, _METHOD, _INTERFACE_METHOD, _NAME_AND_TYPE, _METHOD_TYPE = (
    1,
    5,
    6,
    7,
    9,
    10,
    11,
    12,
    16,
)
_CONSTANT_LAYOUTS = {
    **dict.fromkeys([_CLASS, 8, _METHOD_TYPE, 19, 20], "H"),
    **dict.fromkeys([3, 4, _FIELD, _METHOD, _INTERFACE_METHOD, _NAME_AND_TYPE, 17, 18], "HH"),
    **dict.fromkeys([_LONG, _DOUBLE], "Q"),
    15: "BH",
}


class Reference(NamedTuple):
    owner: str
    name: str
    descriptor: str
    # None for a field. A call fails to link if its owner has turned from a class into an interface, or back.
    through_interface: bool | None


class ClassFile:
    def __init__(self, content):
        self._input = io.BytesIO(content)
        _, _, self.major_version = self._read("IHH")
        self._constants = self._read_constants()
        self.flags, this, parent, interface_count = self._read("HHHH")
        self.name = self._class_name(this)
        self.parents = [self._class_name(index) for index in (parent, *self._read("H" * interface_count)) if index]
        # Flags by name and descriptor, of fields and then methods.
        self.members = self._read_members() | self._read_members()

    def references(self):
        for tag, value in self._constants.values():
            if tag in (_FIELD, _METHOD, _INTERFACE_METHOD):
                name, descriptor = map(self._value, self._value(value[1]))
                through_interface = None if tag == _FIELD else tag == _INTERFACE_METHOD
                yield Reference(self._class_name(value[0]), name, descriptor, through_interface)

    def classes_named(self):
        names = [self._value(value[0]) for tag, value in self._constants.values() if tag in (_CLASS, _METHOD_TYPE)]
        descriptors = [name for name in names if name[0] in "[("]
        descriptors += [each.descriptor for each in self.references()] + [descriptor for _, descriptor in self.members]
        return {name for name in names if name[0] not in "[("} | set(re.findall("L([^;]+);", " ".join(descriptors)))

    def _read(self, layout):
        return struct.unpack(f">{layout}", self._input.read(struct.calcsize(f">{layout}")))

    def _read_constants(self):
        constants, index, (count,) = {}, 1, self._read("H")
        while index < count:
            (tag,) = self._read("B")
            if tag == _TEXT:
                constants[index] = tag, self._input.read(*self._read("H")).decode(errors="replace")
            else:
                constants[index] = tag, self._read(_CONSTANT_LAYOUTS[tag])
            index += 2 if tag in (_LONG, _DOUBLE) else 1
        return constants

    def _read_members(self):
        members = {}
        for _ in range(*self._read("H")):
            flags, name, descriptor, attribute_count = self._read("HHHH")
            members[self._value(name), self._value(descriptor)] = flags
            for _ in range(attribute_count):
                self._input.seek(self._read("HI")[1], io.SEEK_CUR)
        return members

    def _value(self, index):
        return self._constants[index][1]

    def _class_name(self, index):
        return self._value(*self._value(index))
