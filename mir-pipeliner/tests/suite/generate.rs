//! Random loops for the small target. `%0` is the number of iterations, and `%1` to `%3` point to arrays.

use mir_core::Condition;
use mir_testing::Random;

/// The text of a loop with chains and rings of phis, flags, ties, accesses that may overlap and values that outlive it.
pub(crate) fn random_loop(random: &mut Random) -> String {
    random_loop_with_exits(random, 0)
}

/// The same with that many early exits, at most 3. Each has a block of its own behind it, from `bb.11` on.
pub(crate) fn random_loop_with_exits(random: &mut Random, exits: usize) -> String {
    let latch = if exits == 0 { 1 } else { 3 + exits };
    let (mut before, mut phis, mut body) = (String::new(), String::new(), String::new());
    let has_two_entries = random.below(4) == 0;
    let mut add_phi = |result: usize, initial: usize, other: usize, next: usize| {
        let second = if has_two_entries { format!(", %{other}, %bb.3") } else { String::new() };
        phis += &format!("%{result}:gpr = PHI %{initial}, %bb.0, %{next}, %bb.{latch}{second}\n");
    };
    // Pointers %11 to %13 are stepped twice, to %21 and on to %31.
    let common = random.pick(&[8, 8, 16, -8, 3, 200]);
    let mut steps = String::new();
    for pointer in 1..=3 {
        let stride = if random.below(5) == 0 { 24 } else { common };
        add_phi(10 + pointer, pointer, pointer, 30 + pointer);
        body += &format!("%2{pointer}:gpr = ADDI %1{pointer}, 8\n");
        steps += &format!("%3{pointer}:gpr = ADDI %2{pointer}, {}\n", stride - 8);
    }
    let (setup, step, branch) = random_control(random);
    before += &setup;
    add_phi(10, 4, 4, 30);
    body += &format!("%30:gpr = ADDI %10, {step}\n");

    // The phis from %40 up carry values, and the operations from %100 up mostly read recent ones.
    let carried = random.below(5);
    let mut values: Vec<usize> = (40..40 + carried).chain([random.pick(&[0, 10, 30, 11])]).collect();
    let are_distinct = random.below(2) == 0;
    let count = 1 + random.below(12);
    let exit_places: Vec<usize> = (0..exits).map(|_| random.below(count)).collect();
    let (mut exits_made, mut ways_out) = (0, String::new());
    for (place, result) in (100..).step_by(3).take(count).enumerate() {
        let mut input = || values[values.len() - 1 - random.below(values.len()).min(random.below(values.len()))];
        let (a, b, c) = (input(), input(), input());
        let (pointer, offset) = (1 + random.below(3), 8 * random.below(5));
        let base = if are_distinct { format!(", noalias-argument {pointer}") } else { String::new() };
        let memory =
            format!("{offset} :: (size 8, align 1{base}{})", if random.below(30) == 0 { ", volatile" } else { "" });
        let address = format!("%{}, {memory}", pointer + random.pick(&[0, 10, 10, 10, 10, 20]));
        body += &match random.below(12) {
            0..=2 => format!("%{result}:gpr = LOAD {address}\n"),
            3 | 4 => format!("%{result}:gpr = MUL %{a}, %{b}\nSTORE %{result}, {address}\n"),
            5 => format!("%{result}:gpr = MAC %{a}, %{b}, %{c}\n"),
            6 => format!("CMP %{a}, %{b}\n%{result}:gpr = SELECT %{c}, %{a}\n"),
            7 => format!(
                "%{0}:gpr = ANDI %{a}, 24\n%{1}:gpr = ADD %{0}, %{pointer}\n%{result}:gpr = LOAD %{1}, {memory}\n",
                result + 1,
                result + 2
            ),
            8 => format!("%{result}:gpr = COPY %{a}\n"),
            // A load and a store that an `if` has left.
            9 => format!(
                "CMP %{a}, %{b}\n%{0}:gpr = SELECT %1{pointer}, %99\n%{1}:gpr = LOAD %{0}, {memory}\n\
                 %{result}:gpr = SELECT %{1}, %{c}\n",
                result + 1,
                result + 2
            )
            .replace(", volatile", ""),
            10 => {
                format!("CMP %{a}, %{b}\n%{0}:gpr = SELECT %99, %2{pointer}\nSTORE %{c}, %{0}, {memory}\n", result + 1)
                    .replace(", volatile", "")
                    + &format!("%{result}:gpr = COPY %{c}\n")
            }
            _ => format!("%{result}:gpr = SUB %{a}, %{b}\n"),
        };
        values.push(result);
        for _ in exit_places.iter().filter(|&&exit| exit == place) {
            exits_made += 1;
            let (tested, kept) = (random.pick(&[result, result, a]), random.pick(&values));
            let (stays, leaves) = (3 + exits_made, 10 + exits_made);
            body += &random_exit(random, tested, 200 + exits_made, stays, leaves);
            ways_out +=
                &format!("bb.{leaves}:\nSTORE %{kept}, %9, {} :: (size 8, align 8)\nRET\n", 32 + 8 * exits_made);
        }
    }
    // Half of the phis take another phi's value, which makes chains and rings.
    for phi in 40..40 + carried {
        before += &format!("%{}:gpr = MOVI {}\n", phi + 10, random.below(1000));
        let next = if random.below(2) == 0 { 40 + random.below(carried) } else { random.pick(&values) };
        add_phi(phi, phi + 10, 0, next);
    }
    let results = [values[values.len() - 1], random.pick(&values), random.pick(&values), random.pick(&[10, 30, 21])];
    let after: String = results
        .iter()
        .enumerate()
        .map(|(place, value)| format!("STORE %{value}, %9, {} :: (size 8, align 8)\n", 8 * place))
        .collect();
    let (fork, detour) =
        if has_two_entries { ("%8:gpr = ANDI %0, 1\nBRI %8, 0, 0, %bb.3\n", "bb.3:\nJUMP %bb.1\n") } else { ("", "") };
    format!(
        "{before}%9:gpr = MOVI 64\n%98:gpr = MOVI 1\n%99:gpr = SLOT %stack.0, 0\n\
         {fork}JUMP %bb.1\nbb.1:\n{phis}{body}{steps}{branch}\nbb.2:\n{after}RET\n{detour}{ways_out}"
    )
}

/// An exit that is taken if three bits of `tested` are clear, and the label of the block that follows otherwise.
fn random_exit(random: &mut Random, tested: usize, masked: usize, stays: usize, leaves: usize) -> String {
    let branch = match random.below(3) {
        0 => format!("BRI %{masked}, 0, 0, %bb.{leaves}\nJUMP %bb.{stays}"),
        1 => format!("BRI %{masked}, 0, 1, %bb.{stays}\nJUMP %bb.{leaves}"),
        _ => format!("CMP %{masked}, %98\nBRLESS %bb.{leaves}\nJUMP %bb.{stays}"),
    };
    format!("%{masked}:gpr = ANDI %{tested}, 74\n{branch}\nbb.{stays}:\n")
}

/// The code that sets the counter's start `%4` and maybe a bound `%5`, the counter's step, and the loop's branches.
fn random_control(random: &mut Random) -> (String, i64, String) {
    use Condition::*;
    let (is_up, has_bound) = (random.below(2) == 0, random.below(2) == 0);
    let (end, tested) = (random.pick(&[0, 500, -3]), random.pick(&[10, 30]));
    let condition = random.pick(if end == 500 { &[Ne, Slt, Sle, Ult, Ule][..] } else { &[Ne, Slt, Sle] });
    let step = if is_up { 2 } else { -2 };
    // The counter starts where the loop runs exactly %0 times, whichever value it tests and however strictly.
    let start = end + step * (i64::from(tested == 10) + i64::from(matches!(condition, Sle | Ule)));
    let operation = if is_up { "SUB" } else { "ADD" };
    let setup =
        format!("%5:gpr = MOVI {end}\n%6:gpr = MOVI {start}\n%7:gpr = ADD %0, %0\n%4:gpr = {operation} %6, %7\n");
    let condition = if is_up { condition } else { condition.swapped() };
    let (condition, taken, other) = if random.below(2) == 0 { (condition, 1, 2) } else { (condition.inverse(), 2, 1) };
    let test = match (has_bound, random.below(2)) {
        (false, _) => format!("BRI %{tested}, {end}, {}", condition as u8),
        (true, 0) => format!("BR %{tested}, %5, {}", condition as u8),
        (true, _) => format!("BR %5, %{tested}, {}", condition.swapped() as u8),
    };
    (setup, step, format!("{test}, %bb.{taken}\nJUMP %bb.{other}"))
}
