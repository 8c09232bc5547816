"""Reads a SPIR-V module's descriptors, interface and execution modes."""

import struct
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum


class Op(IntEnum):
    EXECUTION_MODE = 16
    CAPABILITY = 17
    BOOL = 20
    INT = 21
    VECTOR = 23
    MATRIX = 24
    IMAGE = 25
    SAMPLER = 26
    SAMPLED_IMAGE = 27
    ARRAY = 28
    RUNTIME_ARRAY = 29
    STRUCT = 30
    POINTER = 32
    CONSTANT = 43
    SPEC_CONSTANT = 50
    VARIABLE = 59
    DECORATE = 71
    MEMBER_DECORATE = 72


class Decoration(IntEnum):
    BUFFER_BLOCK = 3
    BUILT_IN = 11
    PATCH = 15
    LOCATION = 30
    INDEX = 32
    BINDING = 33
    SET = 34
    INPUT_ATTACHMENT = 43


INPUT, OUTPUT, STORAGE_BUFFER = 1, 3, 12
CLIP_DISTANCE = 3
BUFFER_DIM, SUBPASS_DIM = 5, 6
DIMS = {0: "1d", 1: "2d", 2: "3d", 3: "cube", BUFFER_DIM: "buffer", SUBPASS_DIM: "2d"}
FORMATS = (
    "unknown rgba32f rgba16f r32f rgba8 rgba8_snorm rg32f rg16f r11f_g11f_b10f r16f rgba16 rgb10_a2 rg16 rg8 r16 r8"
    " rgba16_snorm rg16_snorm rg8_snorm r16_snorm r8_snorm rgba32i rgba16i rgba8i r32i rg32i rg16i rg8i r16i r8i"
    " rgba32ui rgba16ui rgba8ui r32ui rgb10_a2ui rg32ui rg16ui rg8ui r16ui r8ui"
).split()
# The length that an array of descriptors gets if it has none.
UNSIZED_ARRAY = 1024


@dataclass
class Descriptor:
    set: int
    binding: int
    count: int
    vulkan_type: int
    # Its members in a job's `resources`.
    fields: dict[str, object]


def merged(old: Descriptor, new: Descriptor) -> Descriptor:
    """HLSL reads a combined descriptor as a texture and a sampler with one binding."""
    texture, sampler = sorted((old, new), key=lambda descriptor: descriptor.fields["kind"] == "sampler")
    if (texture.fields["kind"], sampler.fields["kind"]) != ("separate_texture", "sampler"):
        return texture
    return Descriptor(old.set, old.binding, max(old.count, new.count), 1, {**texture.fields, "kind": "texture"})


class Module:
    def __init__(self, spirv: bytes) -> None:
        self.defined: dict[int, list[int]] = {}
        self.decorated: dict[tuple[int, int], int] = {}
        self.built_in_members: dict[int, tuple[int, int]] = {}
        self.modes: set[int] = set()
        self.capabilities: set[int] = set()
        stream, at = [word for (word,) in struct.iter_unpack("<I", spirv)], 5
        while at < len(stream):
            opcode, length = stream[at] & 0xFFFF, max(stream[at] >> 16, 1)
            operands, at = stream[at + 1 : at + length], at + length
            if opcode == Op.DECORATE:
                self.decorated[operands[0], operands[1]] = operands[-1]
            elif opcode == Op.MEMBER_DECORATE and operands[2] == Decoration.BUILT_IN:
                self.built_in_members[operands[3]] = operands[0], operands[1]
            elif opcode == Op.EXECUTION_MODE:
                self.modes.add(operands[1])
            elif opcode == Op.CAPABILITY:
                self.capabilities.add(operands[0])
            elif Op.BOOL <= opcode <= Op.POINTER:
                self.defined[operands[0]] = [opcode, *operands[1:]]
            elif opcode in (Op.CONSTANT, Op.SPEC_CONSTANT, Op.VARIABLE):
                self.defined[operands[1]] = [opcode, operands[0], *operands[2:]]

    def variables(self, decoration: Decoration) -> Iterator[tuple[int, int, int]]:
        """Each variable that has the decoration, with its storage class and its type."""
        for target, found in self.decorated:
            if found == decoration and self.defined.get(target, [0])[0] == Op.VARIABLE:
                _, storage, pointee = self.defined[self.defined[target][1]]
                yield target, storage, pointee

    def elements(self, type_id: int) -> tuple[int, int]:
        """The type inside any arrays, and how many of it there are."""
        count = 1
        while self.defined[type_id][0] in (Op.ARRAY, Op.RUNTIME_ARRAY):
            _, type_id, *size = self.defined[type_id]
            count *= self.defined[size[0]][2] if size and size[0] in self.defined else UNSIZED_ARRAY
        return type_id, count

    def scalar(self, type_id: int) -> str:
        opcode, *operands = self.defined[self.elements(type_id)[0]]
        if opcode in (Op.VECTOR, Op.MATRIX):
            return self.scalar(operands[0])
        return ("sint" if operands[1] else "uint") if opcode == Op.INT else "float"

    def locations(self, type_id: int) -> int:
        inner, count = self.elements(type_id)
        opcode, *operands = self.defined[inner]
        if opcode == Op.STRUCT:
            return count * sum(map(self.locations, operands))
        return count * (operands[1] if opcode == Op.MATRIX else 1)

    def integer_locations(self, storage: int) -> dict[str, str]:
        return {
            str(self.decorated[variable, Decoration.LOCATION] + step): self.scalar(pointee)
            for variable, its_storage, pointee in self.variables(Decoration.LOCATION)
            for step in range(self.locations(pointee))
            if its_storage == storage and self.scalar(pointee) != "float"
        }

    def patch_locations(self) -> int:
        ends = (
            self.decorated[variable, Decoration.LOCATION] + self.locations(pointee)
            for variable, _, pointee in self.variables(Decoration.LOCATION)
            if (variable, Decoration.PATCH) in self.decorated
        )
        return max(ends, default=0)

    def clip_distances(self) -> int:
        for variable, _, pointee in self.variables(Decoration.BUILT_IN):
            if self.decorated[variable, Decoration.BUILT_IN] == CLIP_DISTANCE:
                return self.elements(pointee)[1]
        block, member = self.built_in_members[CLIP_DISTANCE]
        return self.elements(self.defined[block][1 + member])[1]

    def descriptors(self) -> list[Descriptor]:
        found: dict[tuple[int, int], Descriptor] = {}
        for variable, storage, pointee in self.variables(Decoration.BINDING):
            if pointee not in self.defined:
                sys.exit("the shader has a kind of descriptor that NVK lacks, such as an acceleration structure")
            inner, count = self.elements(pointee)
            place = self.decorated.get((variable, Decoration.SET), 0), self.decorated[variable, Decoration.BINDING]
            new = Descriptor(*place, count, *self.describe(variable, storage, inner))
            found[place] = merged(found.get(place, new), new)
        return [found[place] for place in sorted(found)]

    def describe(self, variable: int, storage: int, type_id: int) -> tuple[int, dict[str, object]]:
        """A descriptor's VkDescriptorType, and what a job says of it."""
        opcode, *operands = self.defined[type_id]
        if opcode == Op.SAMPLER:
            return 0, {"kind": "sampler"}
        if opcode not in (Op.IMAGE, Op.SAMPLED_IMAGE):
            is_storage = storage == STORAGE_BUFFER or (type_id, Decoration.BUFFER_BLOCK) in self.decorated
            return (7, {"kind": "storage_buffer"}) if is_storage else (6, {"kind": "uniform_buffer"})
        image = self.defined[operands[0]][1:] if opcode == Op.SAMPLED_IMAGE else operands
        texel, dim, _, arrayed, multisampled, sampled, image_format = image[:7]
        fields: dict[str, object] = {"type": DIMS[dim] + "ms" * multisampled + "array" * arrayed, "sampled": self.scalar(texel)}
        if dim == SUBPASS_DIM:
            return 10, {"kind": "input_attachment", "index": self.decorated[variable, Decoration.INPUT_ATTACHMENT], **fields}
        if sampled == 2:
            known = {"format": FORMATS[image_format]} if 0 < image_format < len(FORMATS) else {}
            return 5 if dim == BUFFER_DIM else 3, {"kind": "image", **fields, **known}
        if opcode == Op.SAMPLED_IMAGE and dim != BUFFER_DIM:
            return 1, {"kind": "texture", **fields}
        return 4 if dim == BUFFER_DIM else 2, {"kind": "separate_texture", **fields}
