//! Matrix products. Those of types that the IR has are its own product, and the others gather their terms by shuffles.

use super::narrow_floats::{TF32_SPARE_BITS, from_byte};
use super::*;
use anywarp_devicelib::nvidia;
use anywarp_ir::{Digit, FloatMode, Fragment, Layout, MatrixElement, MatrixProduct, Op, Order, cell_at};

/// A lane's part of a matrix. B counts as transposed, and a matrix of single bits has a word for each element.
pub struct Matrix {
    pub ty: Ty,
    pub layout: Layout,
    pub words: Values,
}

/// The bits of one slot.
pub fn slot_bits(ty: Ty) -> u32 {
    if ty.bits == 1 { 32 } else { ty.bits }
}

/// Of A or B, with `depth` elements along K.
pub fn factor_layout(ty: Ty, rows: u32, depth: u32) -> Result<Layout> {
    let (run, columns) = ((32 / slot_bits(ty)).max(1), depth * ty.bits / slot_bits(ty));
    require_type(columns >= 4 * run)?;
    Ok(Layout::of_ptx(rows, columns, run))
}

pub fn word_count(ty: Ty, layout: &Layout) -> usize {
    (slot_bits(ty) << layout.slots.len()) as usize / 32
}

/// The row and the column of a slot in this lane.
pub fn cell_in_lane(b: &Builder, layout: &Layout, slot: u32) -> [Value; 2] {
    let with_digit = |cell: [Value; 2], (bit, digit): (u32, &Digit)| {
        let is_set = b.and(b.shr(b.lane(), bit), 1);
        [0, 1].map(|side| b.or(cell[side], b.mul(is_set, digit.cell()[side])))
    };
    (0..).zip(&layout.lanes).fold(cell_at(&layout.slots, slot).map(|number| b.word(number)), with_digit)
}

impl Matrix {
    fn elements(&self, b: &Builder) -> Values {
        unpacked(b, slot_bits(self.ty), 1 << self.layout.slots.len(), &self.words)
    }

    /// The same elements as another type, which `convert` gives the bits of.
    fn converted(self, b: &Builder, ty: Ty, convert: impl Fn(Value) -> Value) -> Matrix {
        let elements: Values = self.elements(b).into_iter().map(convert).collect();
        Matrix { ty, words: packed(b, ty.bits, &elements), layout: self.layout }
    }

    fn resized(self, b: &Builder, to: Ty) -> Matrix {
        let from = self.ty;
        if from == to {
            self
        } else {
            self.converted(b, to, |bits| b.bits_of(b.resize(to.float(), b.bitcast(from.float(), bits))))
        }
    }

    /// The element at a row that each lane chooses.
    fn gather(&self, b: &Builder, row: Value, column: u32) -> Value {
        let place = |digits: &[Digit]| {
            let bit = |(position, digit): (u32, &Digit)| match *digit {
                Digit::Row(bit) => b.shl(b.and(b.shr(row, bit), 1), position),
                Digit::Column(bit) => b.word((column >> bit & 1) << position),
                Digit::Copy => b.and(b.lane(), 1u32 << position),
            };
            (0..).zip(digits).map(bit).fold(b.word(0), |all, bit| b.or(all, bit))
        };
        let (slot, lane) = (place(&self.layout.slots), place(&self.layout.lanes));
        let known = b.known(slot);
        let from_lane = |element| {
            b.join(&b.split(element).into_iter().map(|word| b.shuffle(word, lane)).collect::<Values>())
        };
        let candidates = (0u64..)
            .zip(self.elements(b))
            .filter(|(number, _)| number & known.certain == known.certain && number & !known.possible == 0);
        let choices = candidates.map(|(number, element)| (number, from_lane(element)));
        choices
            .reduce(|(_, earlier), (number, element)| {
                (number, b.select(b.eq(slot, number), element, earlier))
            })
            .map_or(row, |(_, found)| found)
    }

    fn element(&self, saturates: bool) -> Option<MatrixElement> {
        use MatrixElement::*;
        Some(match (self.ty.kind, self.ty.bits) {
            (Kind::Float, 16) => F16,
            (Kind::Bf16, _) => BF16,
            (Kind::Float, 32) => F32,
            (Kind::Unsigned, 4) => U4,
            (Kind::Signed, 4) => S4,
            (Kind::Unsigned, 8) => U8,
            (Kind::Signed, 8) => S8,
            (Kind::Signed, 32) if saturates => SaturatingS32,
            (Kind::Signed, 32) => S32,
            _ => return None,
        })
    }
}

/// Volta's `m8n8k4`, in which each pair of quads has matrices of its own.
fn quad_pair_layouts([a_by_rows, b_by_columns]: [bool; 2], sum: Ty) -> [Layout; 3] {
    use Digit::{Column, Copy, Row};
    let layout = |slots: &[Digit], [first, second]: [Digit; 2]| Layout {
        slots: slots.to_vec(),
        lanes: vec![first, second, Copy, Copy, Row(2)],
    };
    let factor = |is_along_k: bool| match is_along_k {
        true => layout(&[Column(0), Column(1)], [Row(0), Row(1)]),
        false => layout(&[Row(0), Row(1)], [Column(0), Column(1)]),
    };
    let sums = match sum {
        F16 => layout(&[Column(0), Column(1), Column(2)], [Row(0), Row(1)]),
        _ => layout(&[Column(0), Row(1), Column(2)], [Row(0), Column(1)]),
    };
    [factor(a_by_rows), factor(b_by_columns), sums]
}

impl Lifter<'_, '_> {
    /// M, N and K.
    pub fn matrix_shape(&self) -> Result<[u32; 3]> {
        let read = |word: &str| {
            let (m, rest) = word.strip_prefix('m')?.split_once('n')?;
            let (n, k) = rest.split_once('k')?;
            let [m, n, k]: [u32; 3] = [m.parse().ok()?, n.parse().ok()?, k.parse().ok()?];
            let are_sides = [m, n].iter().all(|side| [8, 16, 32].contains(side));
            (are_sides && k.is_power_of_two() && k <= 256).then_some([m, n, k])
        };
        self.ignore(|word| ["sync", "aligned"].contains(&word));
        self.take(read).ok_or_else(|| Error::unsupported("it has no shape that is supported"))
    }

    /// Whether a matrix is given by rows.
    pub fn is_by_rows(&self) -> Result<bool> {
        self.choice(&[("row", true), ("col", false)])
    }

    fn register_type_of(ty: Ty) -> Ty {
        if ty == F64 { U64 } else { U32 }
    }

    /// The operand may repeat the words that the layout needs.
    pub fn read_matrix(&self, index: usize, ty: Ty, layout: Layout) -> Result<Matrix> {
        let (operand, register) = (self.operand(index)?, Self::register_type_of(ty));
        let mut words =
            packed(self.b, register.bits, &self.read_vector(operand, register, self.length_of(operand))?);
        if words.is_empty()
            || !words.len().is_multiple_of(word_count(ty, &layout).max(1))
            || word_count(ty, &layout) == 0
        {
            return Err(Error::malformed("a matrix has too few or too many registers for its shape"));
        }
        words.truncate(word_count(ty, &layout));
        Ok(Matrix { ty, layout, words })
    }

    pub fn write_matrix(&self, matrix: &Matrix) -> Result<()> {
        let (operand, register) = (self.operand(0)?, Self::register_type_of(matrix.ty));
        let own =
            unpacked(self.b, register.bits, matrix.words.len() * 32 / register.bits as usize, &matrix.words);
        let length = self.length_of(operand).next_multiple_of(own.len().max(1));
        self.write_vector(operand, register, &own.into_iter().cycle().take(length).collect::<Values>())
    }

    fn multiply_by_shuffles(&self, [left, right, sums]: [Matrix; 3]) -> Result<Matrix> {
        let (b, mode) = (self.b, if sums.ty == F64 { self.float_mode() } else { FloatMode::IEEE });
        let bit_op = if left.ty.bits == 1 && self.has("popc") {
            Some(self.choice(&[("xor", Op::Xor), ("and", Op::And)])?)
        } else {
            None
        };
        let is_defined = matches!((left.ty, sums.ty), (F64, F64) | (F16, F32))
            || left.ty.kind == Kind::Tf32 && sums.ty == F32;
        require_type(left.ty == right.ty && (is_defined || bit_op.is_some() && sums.ty == S32))?;
        let number = |bits| match left.ty.kind {
            Kind::Tf32 => b.bitcast(Type::F32, b.and(bits, u32::MAX << TF32_SPARE_BITS)),
            _ => b.resize(sums.ty.float(), b.bitcast(left.ty.float(), bits)),
        };
        let add_term = |sum, x, y| match bit_op {
            Some(op) => b.add(sum, b.count_bits(b.apply(op, &[x, y]))),
            None => b.bits_of(b.fma(mode, number(x), number(y), b.bitcast(sums.ty.float(), sum))),
        };
        let result = |(slot, start): (u32, Value)| {
            let [row, column] = cell_in_lane(b, &sums.layout, slot);
            (0..left.layout.size()[1])
                .fold(start, |sum, k| add_term(sum, left.gather(b, row, k), right.gather(b, column, k)))
        };
        let elements: Values = (0..).zip(sums.elements(b)).map(result).collect();
        Ok(Matrix { words: packed(b, sums.ty.bits, &elements), ..sums })
    }

    /// Writes `A * B + C` as the type `to`.
    pub fn multiply(&self, to: Ty, [left, right, sums]: [Matrix; 3]) -> Result<()> {
        let b = self.b;
        let saturates = sums.ty == S32 && self.has("satfinite");
        let widened = |factor: Matrix| match factor.ty.kind {
            kind @ (Kind::E4M3 | Kind::E5M2) => factor.converted(b, F16, |code| from_byte(b, kind, code)),
            _ => factor,
        };
        let has_quad_pairs = left.layout.lanes.contains(&Digit::Copy);
        let is_mixed =
            [to, sums.ty].iter().all(|ty| [F16, F32].contains(ty)) && (to != sums.ty || has_quad_pairs);
        require_type(is_mixed || to == sums.ty)?;
        let all = [widened(left), widened(right), if is_mixed { sums.resized(b, F32) } else { sums }];
        let fragments =
            all.each_ref().map(|matrix| Fragment::new(matrix.element(saturates)?, &matrix.layout));
        let result = match fragments {
            [Some(left), Some(right), Some(c)] if !has_quad_pairs => {
                let product = MatrixProduct { a: left, b: right, c };
                require_type(product.is_valid(WARP_WIDTH))?;
                let words: Values = all.iter().flat_map(|matrix| matrix.words.clone()).collect();
                let [.., sums] = all;
                Matrix { words: b.matrix_multiply(product, &words[..]), ..sums }
            }
            _ => self.multiply_by_shuffles(all)?,
        };
        self.write_matrix(&result.resized(b, to))
    }

    pub fn matrix_multiply(&self) -> Result<()> {
        if self.has("sp") || self.has("sp::ordered_metadata") {
            return Err(Error::unsupported("products of sparse matrices are not supported"));
        }
        let (shape @ [m, n, k], orders) = (self.matrix_shape()?, [self.is_by_rows()?, !self.is_by_rows()?]);
        let [to, left, right, sum] = [self.ty()?, self.any_ty()?, self.any_ty()?, self.ty()?];
        require_type(
            n == 8
                && m <= 16
                && [left, right].iter().all(|ty| ty.elements == 1 && ty.bits == left.bits && ty.bits <= 64),
        )?;
        let [a, b, c] = if shape == [8, 8, 4] && left == F16 {
            require_type(to == sum)?;
            quad_pair_layouts(orders, sum)
        } else {
            require_type(orders == [true; 2])?;
            [factor_layout(left, m, k)?, factor_layout(right, n, k)?, Layout::of_ptx(m, n, 2)]
        };
        self.multiply(
            to,
            [self.read_matrix(1, left, a)?, self.read_matrix(2, right, b)?, self.read_matrix(3, sum, c)?],
        )
    }

    /// Takes the words that both instructions on 8 x 8 matrices have.
    fn take_square_shape(&self) -> Result<()> {
        self.ignore(|word| ["sync", "aligned", "m8n8"].contains(&word));
        require_type(self.ty()?.bits == 16)
    }

    pub fn load_matrices(&self) -> Result<()> {
        self.take_square_shape()?;
        let (count, is_transposed) = (self.choice(&[("x1", 1), ("x2", 2), ("x4", 4)])?, self.has("trans"));
        let rows = self.shared_address(1)?;
        let words: Values = (0..count)
            .map(|index| nvidia::load_matrix(self.b, Order::Plain, rows, index, is_transposed))
            .collect();
        self.write_vector(self.operand(0)?, U32, &words)
    }

    pub fn transpose_matrix(&self) -> Result<()> {
        self.take_square_shape()?;
        self.choice(&[("trans", ())])?;
        self.put(U32, nvidia::transpose_matrix(self.b, self.get(1, U32)?))
    }
}
