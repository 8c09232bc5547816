//! The inverse trigonometric functions, all as the direction of a point.

use super::pair::PI;
use super::{Real, alternating};
use std::f64::consts::{FRAC_1_PI, SQRT_2};

const TAN_OF_SIXTEENTH: f64 = SQRT_2 - 1.0;

/// The angle `rest + eighths * π/4`, with the sign of `y`.
pub struct Direction<'a, 'f> {
    rest: Real<'a, 'f>,
    eighths: Real<'a, 'f>,
    y: Real<'a, 'f>,
}

impl<'a, 'f> Direction<'a, 'f> {
    pub fn radians(self) -> Real<'a, 'f> {
        let eighth = self.y.constant(PI.map(|part| part / 4.0));
        self.eighths.fma(eighth.high, self.eighths.fma(eighth.low, self.rest)).copysign(self.y)
    }

    pub fn half_turns(self) -> Real<'a, 'f> {
        self.rest.fma(FRAC_1_PI, self.eighths * 0.25).copysign(self.y)
    }
}

impl<'a, 'f> Real<'a, 'f> {
    pub fn atan2(self, x: Self) -> Direction<'a, 'f> {
        let (b, is_steep) = (self.b, self.abs().gt(x.abs()));
        let (less, more) = (self.abs().unless(is_steep, x.abs()), x.abs().unless(is_steep, self.abs()));
        // Their sum must not overflow, nor their difference be a denormal that a GPU flushes.
        let scale = self.number(0.25).unless(less.lt(1.0), 2f64.powi(self.precision()));
        let is_diagonal = b.or(less.gt(more * TAN_OF_SIXTEENTH), less.is_infinite());
        let (over, under) = (less.fma(scale, -(more * scale)), less.fma(scale, more * scale));
        let tangent = less.unless(is_diagonal, over) / more.unless(is_diagonal, under);
        let tangent =
            tangent.unless(b.and(less.equals(more), b.or(less.equals(0.0), less.is_infinite())), 0.0);
        let square = tangent * tangent;
        let tail = square.series(0.172, 0.06, |n| -alternating(n) / f64::from(2 * n + 3));
        let start = Direction {
            rest: (tangent * square).fma(tail, tangent),
            eighths: self.number(0.0).unless(is_diagonal, 1.0),
            y: self,
        };
        [(is_steep, 2.0), (x.has_sign(), 4.0)].into_iter().fold(start, |angle, (is_mirrored, whole)| {
            Direction {
                rest: angle.rest.unless(is_mirrored, -angle.rest),
                eighths: angle.eighths.unless(is_mirrored, whole - angle.eighths),
                ..angle
            }
        })
    }

    pub fn atan(self) -> Direction<'a, 'f> {
        self.atan2(self.number(1.0))
    }

    fn other_leg(self) -> Self {
        (-self).fma(self, 1.0).sqrt()
    }

    pub fn asin(self) -> Direction<'a, 'f> {
        self.atan2(self.other_leg())
    }

    pub fn acos(self) -> Direction<'a, 'f> {
        self.other_leg().atan2(self)
    }
}
