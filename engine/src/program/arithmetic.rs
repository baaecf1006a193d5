//! What each operation gives for single numbers. Constant folding and evaluation both use this.

/// An operation on two numbers. NaN stands for undefined, and is carried on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Binary {
    Add,
    Subtract,
    Multiply,
    Divide,
    DivideOrZero,
    Min,
    Max,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    Equal,
    NotEqual,
}

/// Work that is compiled once for each operation, so that its loop holds no branch.
pub trait Specialized {
    type Output;

    fn run(self, operation: impl Fn(f64, f64) -> f64 + Copy) -> Self::Output;
}

impl Binary {
    #[inline(always)]
    pub fn specialize<W: Specialized>(self, work: W) -> W::Output {
        match self {
            Self::Add => work.run(|a, b| a + b),
            Self::Subtract => work.run(|a, b| a - b),
            Self::Multiply => work.run(|a, b| a * b),
            Self::Divide => work.run(|a, b| if b == 0.0 { f64::NAN } else { a / b }),
            Self::DivideOrZero => work.run(|a, b| if b == 0.0 { 0.0 } else { a / b }),
            Self::Min => work.run(|a, b| if_defined(a, b, if a < b { a } else { b })),
            Self::Max => work.run(|a, b| if_defined(a, b, if a > b { a } else { b })),
            Self::Less => work.run(|a, b| if_defined(a, b, f64::from(a < b))),
            Self::LessOrEqual => work.run(|a, b| if_defined(a, b, f64::from(a <= b))),
            Self::Greater => work.run(|a, b| if_defined(a, b, f64::from(a > b))),
            Self::GreaterOrEqual => work.run(|a, b| if_defined(a, b, f64::from(a >= b))),
            Self::Equal => work.run(|a, b| if_defined(a, b, f64::from(a == b))),
            Self::NotEqual => work.run(|a, b| if_defined(a, b, f64::from(a != b))),
        }
    }

    #[inline(always)]
    pub fn apply(self, left: f64, right: f64) -> f64 {
        self.specialize((left, right))
    }
}

impl Specialized for (f64, f64) {
    type Output = f64;

    #[inline(always)]
    fn run(self, operation: impl Fn(f64, f64) -> f64) -> f64 {
        operation(self.0, self.1)
    }
}

#[inline(always)]
fn if_defined(left: f64, right: f64, result: f64) -> f64 {
    if left.is_nan() | right.is_nan() { f64::NAN } else { result }
}

#[inline(always)]
pub fn choose(condition: f64, then: f64, otherwise: f64) -> f64 {
    if_defined(condition, condition, if condition == 0.0 { otherwise } else { then })
}
