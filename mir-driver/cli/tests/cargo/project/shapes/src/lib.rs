pub trait Shape {
    fn area(&self) -> u32;
}

pub struct Square(pub u32);

impl Shape for Square {
    fn area(&self) -> u32 {
        self.0.checked_mul(self.0).expect("too large")
    }
}

/// ```
/// assert_eq!(shapes::total(&[1, 2]), 3);
/// ```
#[inline(never)]
pub fn total(areas: &[u32]) -> u32 {
    areas.iter().sum()
}
