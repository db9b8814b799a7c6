//! Panics that unwind through drops, threads, collections and inline assembly.

use std::collections::HashMap;
use std::panic;

struct Noisy(u128);

impl Drop for Noisy {
    fn drop(&mut self) {
        println!("drop {}", self.0 * self.0 / 3);
    }
}

fn doubled(mut value: u64) -> u64 {
    unsafe { std::arch::asm!("add rdi, rdi", inout("rdi") value, clobber_abi("C")) };
    value
}

#[unsafe(no_mangle)]
pub extern "C" fn main() -> i32 {
    panic::set_hook(Box::new(|_| ()));
    let weights: HashMap<usize, f64> = (0..40).map(|key| (key, key as f64 * 1.5)).collect();
    for key in [7, 50] {
        let outcome = panic::catch_unwind(|| {
            let _kept = Noisy((key as u128) << 40);
            weights[&key]
        });
        println!("{:?}", outcome.ok());
    }
    let payload = std::thread::spawn(|| panic::panic_any(doubled(21))).join().unwrap_err();
    println!("{:?}", payload.downcast_ref::<u64>());
    0
}
