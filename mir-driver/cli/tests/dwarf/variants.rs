//! Stops with enumerations of several layouts in view.

use std::hint::black_box;

enum Shape {
    Point,
    Circle { radius: f32 },
    Pair(i8, u64),
}

#[repr(i8)]
enum Signed {
    Below(u8) = -3,
    Above(u8) = 3,
}

static LIMIT: u64 = u64::MAX;

#[inline(never)]
#[unsafe(no_mangle)]
fn stop(seen: *const u8) {
    black_box(seen);
}

#[unsafe(no_mangle)]
extern "C" fn main() -> i32 {
    let name: Option<String> = Some("mirc".to_owned());
    let nothing: Option<String> = None;
    let shapes = (Shape::Point, Shape::Circle { radius: 1.5 }, Shape::Pair(-1, 2));
    let signed = (Signed::Below(1), Signed::Above(2));
    let all = (&name, &nothing, &shapes, &signed, &LIMIT);
    stop(black_box(&raw const all).cast());
    0
}
