//! Intel's block reads and writes. Element `n` of a block is component `n / S` of lane `n % S`, for `S` lanes.
//!
//! An image is addressed by bytes, whatever its format and its access qualifier. So shapes and elements that
//! the extensions leave undefined work too, as they do on Intel's hardware.

use super::pointer::Pointer;
use super::work_item::Place;
use super::*;
use anywarp_devicelib::sampler::Image;
use anywarp_ir::{ImageType, Space};

/// A rectangle of elements in an image.
struct Rectangle<'a, 'f> {
    image: Image<'a, 'f>,
    /// In bytes and in rows.
    corner: [Value; 2],
    /// In elements and in rows.
    size: [Value; 2],
    slot: Slot,
}

/// One element's place, which may be outside the image.
struct Element {
    x: Value,
    y: Value,
    /// It is neither padding nor past the block's last row.
    is_in_block: Value,
}

impl Rectangle<'_, '_> {
    fn bytes(&self) -> u32 {
        self.slot.bits() / 8
    }

    /// Rows are padded to a power of two.
    fn element(&self, b: &Builder, component: u32) -> Element {
        let (number, shift) =
            (b.add(b.lane(), component * Place(b).lanes()), b.add(b.highest_bit(b.sub(self.size[0], 1)), 1));
        let (column, row) = (b.and(number, b.sub(b.shl(1, shift), 1)), b.shr(number, shift));
        Element {
            x: b.add(self.corner[0], b.mul(column, self.bytes())),
            y: b.add(self.corner[1], row),
            is_in_block: b.and(b.ult(column, self.size[0]), b.ult(row, self.size[1])),
        }
    }

    /// The bytes in a row of the image, and the number of rows.
    fn extent(&self, b: &Builder) -> [Value; 2] {
        let [width, height, _] = self.image.size(b.word(0));
        [b.mul(width, self.image.codec.bytes), height]
    }

    /// Also whether the element at `x` is aligned and wholly within the row.
    fn pointer(&self, b: &Builder, x: Value, y: Value) -> (Pointer, Value) {
        let ([length, _], row) = (self.extent(b), self.image.row(y));
        let is_within = b.and(b.ult(x, length), b.ule(b.add(x, self.bytes()), length));
        let is_aligned = b.eq(b.and(b.add(b.low(row), x), self.bytes() - 1), 0);
        (
            Pointer::new(Space::Global, b.add(row, b.zero_extend(x)), self.bytes().into()),
            b.and(is_within, is_aligned),
        )
    }
}

impl<'m, 'a, 'f> Lifter<'m, 'a, 'f> {
    pub(super) fn block_io(&mut self, inst: Instruction<'m>) -> Lifted {
        let (b, lanes) = (self.b, Place(self.b).lanes());
        let data = match inst.op {
            Op::SubgroupBlockReadINTEL
            | Op::SubgroupImageBlockReadINTEL
            | Op::SubgroupImageMediaBlockReadINTEL => None,
            Op::SubgroupBlockWriteINTEL => Some(self.operand(inst, 1)?),
            Op::SubgroupImageBlockWriteINTEL => Some(self.operand(inst, 2)?),
            Op::SubgroupImageMediaBlockWriteINTEL => Some(self.operand(inst, 4)?),
            _ => return Ok(None),
        };
        let ty = data.as_ref().map_or_else(|| self.result_type(inst), |data| Ok(data.ty))?;
        let (slot, components) = (ty.element()?, 0..ty.count as u32);
        require(matches!(slot, Slot::Int(8 | 16 | 32 | 64)))?;
        if let Op::SubgroupBlockReadINTEL | Op::SubgroupBlockWriteINTEL = inst.op {
            let bytes = slot.bits() / 8;
            let pointer =
                self.pointer_operand(inst, 0)?.0.aligned(bytes.into()).advanced(b, b.lane(), bytes.into());
            let slots: Vec<_> = components.map(|component| (component * lanes * bytes, slot)).collect();
            let Some(data) = data else { return Ok(Some(self.load(pointer, &slots))) };
            self.store(pointer, &slots, &data.parts);
            return Ok(Some(Values::new()));
        }
        let size = match inst.op {
            Op::SubgroupImageBlockReadINTEL | Op::SubgroupImageBlockWriteINTEL => {
                [b.word(lanes), b.word(components.end)]
            }
            _ => [self.index(inst, 2, Type::I32)?, self.index(inst, 3, Type::I32)?],
        };
        let ((image, shape, _), corner) = (self.image_operand(inst)?, self.place_in(inst, ImageType::Plane)?);
        require(shape == ImageType::Plane)?;
        let block = Rectangle { image, corner: [corner[0], corner[1]], size, slot };
        let elements = components.map(|component| block.element(b, component));
        let Some(data) = data else {
            return Ok(Some(elements.map(|element| self.read_element(&block, element)).collect()));
        };
        elements.zip(data.parts).for_each(|(element, value)| self.write_element(&block, element, value));
        Ok(Some(Values::new()))
    }

    /// Runs `each` with the place and the shift of each byte of an element, in a loop since that is rare.
    fn bytewise(
        &self,
        block: &Rectangle,
        x: Value,
        start: Value,
        each: impl FnOnce(Value, Value, Value) -> Value,
    ) -> Values {
        let b = self.b;
        let step =
            |[index, state]: [Value; 2]| [b.add(index, 1), each(b.add(x, index), b.shl(index, 3), state)];
        one(b.repeat_while([b.word(0), start], |[index, _]| b.ult(index, block.bytes()), step)[1])
    }

    /// Beyond an edge, the last texel repeats.
    fn read_element(&self, block: &Rectangle, Element { x, y, .. }: Element) -> Value {
        let (b, [length, height], texel) = (self.b, block.extent(self.b), block.image.codec.bytes);
        let y = b.smin(b.smax(y, 0), b.sub(height, 1));
        let (pointer, is_plain) = block.pointer(b, x, y);
        let gather = || {
            self.bytewise(block, x, b.constant(block.slot.ty(), 0), |x, shift, found| {
                let nearest = b.smin(b.smax(b.and(x, b.sub(0, texel)), 0), b.sub(length, texel));
                let (pointer, _) = block.pointer(b, b.or(nearest, b.and(x, b.sub(texel, 1))), y);
                let byte = self.load(pointer.aligned(1), &[(0, Slot::Int(8))])[0];
                b.or(found, b.shl(if block.bytes() == 8 { b.zero_extend(byte) } else { byte }, shift))
            })
        };
        b.choose(is_plain, || self.load(pointer, &[(0, block.slot)]), gather)[0]
    }

    /// What falls outside the image is dropped.
    fn write_element(&self, block: &Rectangle, Element { x, y, is_in_block }: Element, value: Value) {
        let (b, [length, height]) = (self.b, block.extent(self.b));
        let (is_wanted, (pointer, is_plain)) = (b.and(is_in_block, b.ult(y, height)), block.pointer(b, x, y));
        b.guarded(b.and(is_wanted, is_plain), || self.store(pointer, &[(0, block.slot)], &[value]));
        let scatter = || {
            self.bytewise(block, x, value, |x, shift, value| {
                let byte = b.and(b.split(b.shr(value, shift))[0], 0xff);
                b.guarded(b.ult(x, length), || {
                    self.store(block.pointer(b, x, y).0.aligned(1), &[(0, Slot::Int(8))], &[byte])
                });
                value
            })
        };
        if block.bytes() > 1 {
            b.choose(b.and(is_wanted, b.not(is_plain)), scatter, || one(value));
        }
    }
}
