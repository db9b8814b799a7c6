use shapes::{Shape, Square};

#[test]
#[should_panic = "too large"]
fn a_panic_unwinds() {
    Square(u32::MAX).area();
}
