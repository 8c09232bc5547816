//! How far apart two numbers are.

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Element {
    U8,
    I8,
    U16,
    I16,
    U32,
    I32,
    U64,
    I64,
    F16,
    Bf16,
    F32,
    F64,
}

/// In units of the last place, which for integers is 1.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Distance {
    Ulps(u64),
    /// Only one of the two is a number.
    Nan,
}

impl Element {
    pub fn bytes(self) -> usize {
        use Element::*;
        match self {
            U8 | I8 => 1,
            U16 | I16 | F16 | Bf16 => 2,
            U32 | I32 | F32 => 4,
            U64 | I64 | F64 => 8,
        }
    }

    pub fn name(self) -> String {
        clap::ValueEnum::to_possible_value(&self).map(|value| value.get_name().to_owned()).unwrap_or_default()
    }

    /// The element's place among all of its type. Both zeros have one place, and NaN has none.
    fn rank(self, bits: u64) -> Option<i128> {
        use Element::*;
        let sign = 1 << (8 * self.bytes() - 1);
        let fraction_bits = match self {
            U8 | U16 | U32 | U64 => return Some(bits.into()),
            I8 | I16 | I32 | I64 => return Some(i128::from(bits ^ sign) - i128::from(sign)),
            F16 => 10,
            Bf16 => 7,
            F32 => 23,
            F64 => 52,
        };
        let (magnitude, infinity) = (bits & (sign - 1), (sign - 1) >> fraction_bits << fraction_bits);
        (magnitude <= infinity).then_some(if bits & sign == 0 {
            magnitude.into()
        } else {
            -i128::from(magnitude)
        })
    }

    pub fn distance(self, bits: [u64; 2]) -> Distance {
        match bits.map(|bits| self.rank(bits)) {
            [Some(a), Some(b)] => Distance::Ulps(a.abs_diff(b) as u64),
            [None, None] => Distance::Ulps(0),
            _ => Distance::Nan,
        }
    }

    pub fn show(self, bits: u64) -> String {
        match (self, self.rank(bits)) {
            (_, None) => format!("NaN {bits:#x}"),
            (Element::F16, _) => format!("{:?}", anywarp::graph::f16::from_bits(bits as u16).to_f32()),
            (Element::Bf16, _) => format!("{:?}", f32::from_bits((bits as u32) << 16)),
            (Element::F32, _) => format!("{:?}", f32::from_bits(bits as u32)),
            (Element::F64, _) => format!("{:?}", f64::from_bits(bits)),
            (_, Some(integer)) => integer.to_string(),
        }
    }

    /// The bits of each pair of elements. A last one that is cut short is extended with zeros.
    pub fn pairs(self, [ours, theirs]: [&[u8]; 2]) -> impl Iterator<Item = [u64; 2]> {
        let bits = |bytes: &[u8]| bytes.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte));
        ours.chunks(self.bytes()).zip(theirs.chunks(self.bytes())).map(move |(a, b)| [bits(a), bits(b)])
    }
}

impl std::fmt::Display for Distance {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Distance::Ulps(count) => write!(f, "{count} ULP"),
            Distance::Nan => f.write_str("NaN for a number"),
        }
    }
}
