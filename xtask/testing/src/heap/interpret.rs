//! Runs a program on a heap in which nothing moves.

use super::{Callee, Function, LINKS, PARAMETERS, Step, WORDS};

/// Each call copies the whole heap when the program is run for real.
const MAX_CALLS: usize = 400;

enum Stop {
    Unwinds,
    TakesTooLong,
}

struct Machine<'a> {
    functions: &'a [Function],
    words: Vec<u64>,
    checksum: u64,
    calls: usize,
}

/// The checksum of the program, unless it makes too many calls.
pub(super) fn checksum(functions: &[Function]) -> Option<u64> {
    let mut machine = Machine { functions, words: Vec::new(), checksum: 0, calls: 0 };
    machine.run(functions.last()?, &[0; PARAMETERS]).ok()?;
    Some(machine.checksum)
}

impl Machine<'_> {
    fn run(&mut self, function: &Function, arguments: &[u64]) -> Result<u64, Stop> {
        let mut values = arguments.to_vec();
        values.resize(function.variables.len(), 0);
        let mut steps = function.blocks[0].iter();
        loop {
            let go_to = |block: usize| function.blocks[block].iter();
            match *steps.next().expect("a block ends with a jump") {
                Step::Number(to, number) => values[to] = number as u64,
                Step::Copy(to, from) => values[to] = values[from],
                Step::Add(to, a, b) => values[to] = values[a].wrapping_add(values[b]),
                Step::Multiply(to, a, b) => values[to] = values[a].wrapping_mul(values[b]),
                Step::And(to, a, b) => values[to] = values[a] & values[b],
                Step::Differ(to, a, b) => values[to] = (values[a] != values[b]).into(),
                Step::Select(to, test, a, b) => values[to] = values[if values[test] != 0 { a } else { b }],
                Step::Load(to, address) => values[to] = self.words[values[address] as usize / 8],
                Step::Store(from, address) => self.words[values[address] as usize / 8] = values[from],
                Step::Call { result, callee, ref arguments, targets } => {
                    let arguments: Vec<u64> = arguments.iter().map(|&argument| values[argument]).collect();
                    match (self.call(callee, &arguments), targets) {
                        (Ok(value), _) => {
                            result.into_iter().for_each(|result| values[result] = value);
                            steps = targets.map_or(steps, |[normal, _]| go_to(normal));
                        }
                        (Err(Stop::Unwinds), Some([_, handler])) => steps = go_to(handler),
                        (Err(stop), _) => return Err(stop),
                    }
                }
                Step::GrowStack(_) => {}
                Step::Jump(block) => steps = go_to(block),
                Step::Branch(test, a, b) => steps = go_to(if values[test] != 0 { a } else { b }),
                Step::Return(result) => return Ok(values[result]),
            }
        }
    }

    fn call(&mut self, callee: Callee, arguments: &[u64]) -> Result<u64, Stop> {
        self.calls += usize::from(callee.may_collect());
        match callee {
            _ if self.calls > MAX_CALLS => Err(Stop::TakesTooLong),
            Callee::Own(place) => self.run(&self.functions[place], arguments),
            Callee::Host("allocate") => {
                let object = 8 * self.words.len() as u64;
                let word = |index| if index < LINKS { object } else { arguments[0].wrapping_add(index as u64) };
                self.words.extend((0..WORDS).map(word));
                Ok(object)
            }
            Callee::Host("spread") => Ok(arguments.iter().fold(0, |sum, &number| sum.wrapping_add(number))),
            Callee::Host("throw_if_odd") if arguments[0] % 2 == 1 => Err(Stop::Unwinds),
            Callee::Host("note") => {
                self.checksum = self.checksum.wrapping_mul(31).wrapping_add(arguments[0]);
                Ok(0)
            }
            _ => Ok(0),
        }
    }
}
