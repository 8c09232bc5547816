"""The job fields for a shader that NVK 26.1 compiled. Offsets follow its nvk_shader.h, nak.h and nvk_cmd_buffer.h."""

import struct
import sys
from collections.abc import Iterator

from .reflect import INPUT, OUTPUT, Decoration, Descriptor, Module

Fields = dict[str, object]

# In the driver's shader blob.
STAGE_INFO, BANK_MAP, SIZES = 0x80, 0x330, 0x3BC
SHADER_DATA, DESCRIPTOR_SET, UNIFORM_BUFFER = 2, 3, 5
# A graphics stage has the driver's root table in banks of 256 bytes from this one, and a compute stage in bank 0.
FIRST_ROOT_BANK = 24
PUSH_CONSTANTS, SET_ADDRESSES = 0x700, 0x28
FIRST_TABLE_BANK = 32
DRAW_CONSTANTS = {"base_vertex": 0, "base_instance": 4, "draw_index": 8, "view_index": 12, "sample_locations": 16}
DISPATCH_CONSTANTS = {"base_group": 0, "group_count": 12}

# SPIR-V's numbers.
CLIP_CAPABILITY, CULL_CAPABILITY, POINTERS_CAPABILITY = 32, 33, 5347
GEOMETRY_INPUTS = {19: "points", 20: "lines", 21: "lines_adjacency", 22: "triangles", 23: "triangles_adjacency"}
TESSELLATION_MODES: dict[int, tuple[str, object]] = {
    1: ("spacing", "equal"),
    2: ("spacing", "fractional_even"),
    3: ("spacing", "fractional_odd"),
    4: ("winding", "cw"),
    5: ("winding", "ccw"),
    10: ("point_mode", True),
    22: ("domain", "triangles"),
    24: ("domain", "quads"),
    25: ("domain", "isolines"),
}


def set_layouts(descriptors: list[Descriptor]) -> Iterator[tuple[Descriptor, int, int]]:
    """Each descriptor with its offset in its set, and its size."""
    ends: dict[int, int] = {}
    for descriptor in descriptors:
        stride = 16 if str(descriptor.fields["kind"]).endswith("_buffer") else 4
        offset = -(-ends.get(descriptor.set, 0) // stride) * stride
        ends[descriptor.set] = offset + stride * descriptor.count
        yield descriptor, offset, stride


def resources(stage: str, source: Module, blob: bytes, data: bytes) -> Iterator[Fields]:
    if stage == "comp":
        yield {"kind": "push_constants", "bank": 0, "offset": PUSH_CONSTANTS}
        yield from ({"kind": kind, "bank": 0, "offset": offset} for kind, offset in DISPATCH_CONSTANTS.items())
    else:
        yield {"kind": "push_constants", "bank": FIRST_ROOT_BANK + PUSH_CONSTANTS // 256, "offset": 0}
        yield from ({"kind": kind, "bank": FIRST_ROOT_BANK, "offset": offset} for kind, offset in DRAW_CONSTANTS.items())
    count = struct.unpack_from("<I", blob, BANK_MAP)[0]
    banks = {bank: struct.unpack_from("<BBxxI", blob, BANK_MAP + 4 + 8 * bank) for bank in range(count)}
    # A set that got no bank is read through its address.
    for its_set in sorted({descriptor.set for descriptor in source.descriptors()}):
        if all(bank[:2] != (DESCRIPTOR_SET, its_set) for bank in banks.values()):
            banks[FIRST_TABLE_BANK + its_set] = DESCRIPTOR_SET, its_set, 0
            root = 0 if stage == "comp" else FIRST_ROOT_BANK
            yield {"kind": "table", "bank": root, "offset": SET_ADDRESSES + 16 * its_set, "index": FIRST_TABLE_BANK + its_set}
    for bank, (holds, its_set, its_offset) in banks.items():
        if holds == SHADER_DATA:
            yield {"kind": "data", "bank": bank, "bytes": data.hex()}
        for descriptor, offset, stride in set_layouts(source.descriptors()):
            if descriptor.set != its_set:
                continue
            slot = {"set": descriptor.set, "binding": descriptor.binding}
            array = {"count": descriptor.count} if descriptor.count > 1 else {}
            if holds == DESCRIPTOR_SET:
                yield {**descriptor.fields, "bank": bank, "offset": offset, **array, **slot}
            elif holds == UNIFORM_BUFFER and offset <= its_offset < offset + stride * descriptor.count:
                element = {"index": (its_offset - offset) // stride} if array else {}
                yield {"kind": "uniform_bank", "bank": bank, **array, **element, **slot}


def stage_fields(stage: str, source: Module, blob: bytes) -> Fields:
    if stage == "comp":
        *local, shared = struct.unpack_from("<4H", blob, STAGE_INFO)
        return {"local": local, "shared": shared}
    if stage == "vert":
        return {"attr": source.integer_locations(INPUT)}
    if stage == "geom":
        return {"geometry": {"input": next(name for mode, name in GEOMETRY_INPUTS.items() if mode in source.modes)}}
    if stage == "frag":
        _, _, post_depth_coverage, sample_shading, early_tests = struct.unpack_from("<5?", blob, STAGE_INFO)
        return {
            "fout": source.integer_locations(OUTPUT),
            "dual_source": any(
                source.decorated[variable, Decoration.INDEX] for variable, _, _ in source.variables(Decoration.INDEX)
            ),
            "early_fragment_tests": early_tests,
            "post_depth_coverage": post_depth_coverage,
            "sample_shading": sample_shading,
        }
    modes = dict(field for mode, field in TESSELLATION_MODES.items() if mode in source.modes)
    return {"tessellation": {**modes, "patch_locations": source.patch_locations()}}


def job_fields(stage: str, source: Module, blob: bytes, code: bytes) -> Fields:
    code_size, data_size = struct.unpack_from("<2I", blob, SIZES)
    code_end = SIZES + 8 + code_size
    if blob[SIZES + 8 : code_end] != code:
        sys.exit("this Mesa lays its shader blob out differently: update tools/nvk/job.py")
    fields = stage_fields(stage, source, blob)
    fields["pointers"] = POINTERS_CAPABILITY in source.capabilities
    fields = {name: value for name, value in fields.items() if value or name == "shared"}
    if CULL_CAPABILITY in source.capabilities:
        fields["first_cull_distance"] = source.clip_distances() if CLIP_CAPABILITY in source.capabilities else 0
    return {**fields, "resources": list(resources(stage, source, blob, blob[code_end : code_end + data_size]))}
