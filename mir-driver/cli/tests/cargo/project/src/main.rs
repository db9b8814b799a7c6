use shapes::{Shape, Square};

const SIDES: [u32; macros::count!(north east south west)] = include!(concat!(env!("OUT_DIR"), "/sides.rs"));

fn main() {
    let shapes = SIDES.map(|side| Box::new(Square(side)) as Box<dyn Shape + Send>);
    let areas = std::thread::spawn(move || shapes.map(|shape| shape.area())).join().unwrap();
    println!("area {} {:?}", shapes::total(&areas), Vec::from_iter(std::env::args().skip(1)));
}
