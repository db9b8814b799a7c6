use shapes::{Shape, Square};

#[unsafe(no_mangle)]
pub extern "C" fn square(side: u32) -> u32 {
    Square(side).area()
}
