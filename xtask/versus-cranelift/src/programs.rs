//! What is compiled and run.

use crate::generator::Trap;
use crate::session::Session;
use crate::syntax::parse;
use crate::{Outcome, run_time};

pub struct Program {
    pub name: &'static str,
    /// What its function `run` is called with.
    pub rounds: i64,
    pub text: &'static str,
}

pub const PROGRAMS: [Program; 6] = [
    Program {
        name: "helper calls",
        rounds: 10_000_000,
        text: "
            (fn sq (x) (* x x))
            (fn add (a b) (+ a b))
            (fn low (x) (& x 1023))
            (fn mx (a b) (if (< a b) b a))
            (fn run (n) (let s 0) (for i 0 n (set s (add s (mx (sq (low i)) 7)))) s)",
    },
    Program {
        name: "repeated loads",
        rounds: 10_000_000,
        text: "
            (struct V x y z)
            (global v 3)
            (fn work (p n) (let s 0) (for i 0 n
              (set s (+ s (+ (* (+ (-> p V x) i) (+ (-> p V x) i))
              (+ (* (+ (-> p V y) i) (+ (-> p V y) i)) (* (^ (-> p V z) i) (^ (-> p V z) i))))))) s)
            (fn run (n) (set (at v 0) 3) (set (at v 1) 4) (set (at v 2) 5) (work v n))",
    },
    Program {
        name: "constant arithmetic",
        rounds: 5_000_000,
        text: "
            (fn consts (i) i)
            (fn run (n) (let s 0) (let w (* 8 (+ 3 5))) (let day (* 24 (* 60 60)))
              (for i 0 n (set s (+ (* s 1) (+ (+ (% i w) (/ i day))
              (+ (+ (+ i 1) 2) (if (< w 10) (* i 77) (* (- w 64) i))))))) s)",
    },
    Program {
        name: "bounds checks",
        rounds: 2_000,
        text: "
            (global store 4096)
            (struct Slice data len)
            (fn sum (s n) (let t 0) (for r 0 n (for i 1 (- (-> s Slice len) 1)
              (set t (+ t (+ (ix s (- i 1)) (+ (* (ix s i) (ix s i)) (ix s (+ i 1)))))))) t)
            (fn run (n) (for i 0 4096 (set (at store i) i)) (new s Slice) (set (. s data) store)
              (set (. s len) 4096) (sum s n))",
    },
    Program {
        name: "stack structs, floats",
        rounds: 5_000_000,
        text: "
            (struct C re:f im:f)
            (fn structs (i) i)
            (fn run (n) (new z C) (new t C) (set (. z re) 0.1) (set (. z im) 0.2)
              (for i 0 n (set (. t re) (- (* (. z re) (. z re)) (* (. z im) (. z im))))
              (set (. t im) (* 2.0 (* (. z re) (. z im)))) (set (. z re) (- (. t re) 0.4))
              (set (. z im) (+ (. t im) 0.3))) (int (* (. z re) 1000000.0)))",
    },
    Program {
        name: "switch interpreter",
        rounds: 100_000,
        text: "
            (global code 64)
            (fn vm (n) (let a 1) (for r 0 n (for pc 0 64
              (switch (at code pc) (set a (+ a 3)) (set a (* a 5)) (set a (^ a r)) (set a (>> a 1))
              (set a (- a pc)) (set a (| a 8)) 0))) a)
            (fn run (n) (for i 0 64 (set (at code i) (% (* i 5) 7))) (vm n))",
    },
];

/// One loop and a call of the host.
pub fn small_function(number: usize) -> String {
    format!("(fn s{number} (n) (let s 0) (for k 0 n (set s (+ s (* k {number})))) (print s))")
}

/// Each has three loops, a switch, checked accesses and divisions, floats, and a call of the one before.
pub fn medium_functions(count: usize) -> String {
    let function = |i: usize| {
        let callee = if i == 0 { "print".into() } else { format!("m{}", i - 1) };
        format!(
            r#"(fn m{i} (n) (array a 16) (let s {i}) (let f 1.5)
                 (for k 0 16 (set (at a k) (+ (* k {i}) n)))
                 (for k 0 n
                   (set s (+ s (switch (& k 7)
                     (at a (& s 15)) (* s 3) (/ s (+ k 1)) (^ s (<< k 2)) (at g (& k 63)) (- s {i}) ({callee} s))))
                   (if (< s 1000) (set (at g (& s 63)) (+ (at a (& k 15)) s)) (set s (% s 1021)))
                   (set f (+ (* f 0.5) (float s)))
                   (for j 0 4 (set s (+ (* s 31) (^ (at a (+ j 3)) (>> s 7))))))
                 (if (< f 2.0) (say "small") (print s))
                 (+ s (int (root f))))"#
        )
    };
    format!("(global g 64) {}", (0..count).map(function).collect::<String>())
}

/// Panics unless every feature of the language works on `session`.
pub fn check_features(mut session: Session) -> Outcome<()> {
    session.add(parse(
        r#"(global count 1)
           (struct P x:f y:f)
           (fn even (n) (if (== n 0) 1 (odd (- n 1))))
           (fn odd (n) (if (== n 0) 0 (even (- n 1))))
           (fn norm:f (p) (root (+ (* (-> p P x) (-> p P x)) (* (-> p P y) (-> p P y)))))
           (dyn greet (n) (say "hello ") n)
           (fn main (n) (set (at count 0) (+ (at count 0) 1)) (new p P) (set (. p x) 3.0) (set (. p y) (float n))
             (print (int (norm p))) (print (even 10)) (print (switch n 10 11 12 13 14 15 99)) (greet (at count 0)))
           (fn index (i) (array a 4) (for k 0 4 (set (at a k) (* k k))) (at a i))
           (fn divide (n) (/ (<< 1 63) n))"#,
    ))?;
    assert_eq!(session.call("main", 4), Ok(1));
    session.add(parse(r#"(fn later (n) (+ (main n) (at count 0))) (dyn greet (n) (say "again ") (* n 100))"#))?;
    assert_eq!(session.call("later", 40), Ok(202));
    assert_eq!(std::mem::take(&mut *run_time::OUTPUT.lock().unwrap()), "5 1 14 hello 40 1 99 again ");
    assert_eq!([3, 4, -1].map(|index| session.call("index", index)), [Ok(9), Err(Trap::Bounds), Err(Trap::Bounds)]);
    let quotients = [2, 0, -1].map(|divisor| session.call("divide", divisor));
    assert_eq!(quotients, [Ok(i64::MIN / 2), Err(Trap::DivisionByZero), Err(Trap::Overflow)]);
    Ok(())
}
