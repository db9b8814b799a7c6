//! Validates the expansion of a loop whose count is not known on entry.
//!
//! What its exits test is data, so the validator chooses their outcomes. An exit is known by the hash of its branch and
//! inputs. The source loop runs first, stays at each exit up to a chosen one, and leaves there. The expansion then gets
//! the same answer to the same question. To a question that the source loop never asked, both answers are tried.
//!
//! The expansion ends in the source loop, which runs on until it leaves. Both sides must then have made the same
//! stores, and leave by the same exit with the same values in the phis. Each exit is tried in each row of the prolog,
//! and in the first and some later passes through the kernel.

use mir_core::{Block, Error};
use rustc_hash::FxHashMap;

use super::interpreter::{Inputs, Interpreter};
use super::steps::Question;
use super::{LONG_RUN, Run, Runs, Validator, within_overlap};
use crate::expand::Resumption;
use crate::{Declined, NotPipelined};

/// Where the source loop leaves.
#[derive(Clone, Copy)]
struct Scenario {
    entry: Block,
    /// The iteration that leaves, counted from 1.
    trips: u32,
    /// The place in the loop of the block that leaves.
    exit: usize,
}

/// Whether the branch is taken, for each question of the source loop's run.
type Answers = FxHashMap<u64, bool>;

impl Validator<'_> {
    pub(super) fn check_exits(&self, resumption: &Resumption, entries: &[Block]) -> Result<(), NotPipelined> {
        let min_trips = self.expansion.min_trips;
        let exits = (0..resumption.source.len()).filter(|&place| self.code.decoded[place].question.is_some());
        let mut repeating = None;
        for exit in exits {
            for trips in (1..=min_trips + 2).chain([min_trips + LONG_RUN]) {
                let scenario = Scenario { entry: entries[0], trips, exit };
                let runs = self.compare_scenario(resumption, scenario, &Inputs::default())?;
                if runs.is_some_and(|runs| runs.expanded.kernel_passes >= 2) {
                    repeating.get_or_insert(scenario);
                }
            }
        }
        let repeating = repeating.ok_or_else(|| Declined::because("it runs too few times"))?;
        for &entry in entries {
            let scenario = Scenario { entry, trips: repeating.trips + 1, ..repeating };
            let Some(runs) = self.compare_scenario(resumption, scenario, &Inputs::default())? else { continue };
            for shift in self.collisions(&runs, None) {
                let inputs = Inputs { shifts: vec![shift], ..Inputs::default() };
                self.compare_scenario(resumption, scenario, &inputs).map_err(within_overlap)?;
            }
        }
        Ok(())
    }

    /// Runs both sides and compares them. Returns `None` if the source loop cannot leave there, as it has stayed
    /// after the very same question before.
    fn compare_scenario(
        &self,
        resumption: &Resumption,
        scenario: Scenario,
        inputs: &Inputs,
    ) -> Result<Option<Runs>, NotPipelined> {
        let Scenario { entry, trips, exit } = scenario;
        let length = resumption.source.len();
        let fault = |what: &str| {
            Error::internal(format!("when {} leaves in iteration {trips}, {what}", resumption.source[exit]))
        };

        let mut answers = Answers::default();
        let mut interpreter = Interpreter::new(&self.code, inputs);
        let mut previous = entry;
        let last_step = (trips as usize - 1) * length + exit;
        for step in 0..=last_step {
            interpreter.enter(previous, step % length)?;
            interpreter.run_steps(step % length)?;
            previous = resumption.source[step % length];
            if let Some(Question { key, target }) = interpreter.question(step % length)? {
                let is_taken = resumption.source.contains(&target) != (step == last_step);
                if *answers.entry(key).or_insert(is_taken) != is_taken {
                    return Ok(None);
                }
            }
        }
        let source = self.outcome(interpreter, 0)?;

        let mut last = None;
        for otherwise in [false, true] {
            let mut has_guessed = false;
            let answer = |key| {
                has_guessed |= !answers.contains_key(&key);
                answers.get(&key).copied().unwrap_or(otherwise)
            };
            let Some((expanded, left_from)) = self.run_resuming(resumption, scenario, inputs, answer)? else {
                return Err(fault("it does not end").into());
            };
            if left_from != exit {
                return Err(fault("it takes another exit").into());
            }
            if let Some(difference) = self.difference(&source, &expanded) {
                return Err(fault(&difference).into());
            }
            last = Some(expanded);
            if !has_guessed {
                break;
            }
        }
        Ok(last.map(|expanded| Runs { source, expanded }))
    }

    /// Runs the expansion and then the source loop, and returns the place of the block that leaves.
    fn run_resuming(
        &self,
        resumption: &Resumption,
        scenario: Scenario,
        inputs: &Inputs,
        mut answer: impl FnMut(u64) -> bool,
    ) -> Result<Option<(Run, usize)>, Error> {
        let blocks = self.code.blocks;
        let length = resumption.source.len();
        let mut interpreter = Interpreter::new(&self.code, inputs);
        let mut previous = scenario.entry;
        let mut place = length;
        let mut kernel_passes = 0;
        // The kernel and the source loop may each see every iteration. All other blocks run once.
        for _ in 0..2 * length * scenario.trips as usize + blocks.len() {
            if place == 0 && previous == blocks[blocks.len() - 1] {
                self.live_outs.iter().try_for_each(|cells| interpreter.copy(cells.expanded, cells.source))?;
            } else {
                interpreter.enter(previous, place)?;
            }
            interpreter.run_steps(place)?;
            previous = blocks[place];
            kernel_passes += u32::from(previous == self.expansion.kernel);
            let next = match interpreter.question(place)? {
                Some(Question { key, target }) if answer(key) => target,
                _ => interpreter.decide(place)?,
            };
            match blocks.iter().position(|&block| block == next) {
                Some(found) => place = found,
                None => return Ok(Some((self.outcome(interpreter, kernel_passes)?, place))),
            }
        }
        Ok(None)
    }

    /// What a run did that has left the source loop.
    fn outcome(&self, interpreter: Interpreter<'_>, kernel_passes: u32) -> Result<Run, Error> {
        Run::new(interpreter, self.live_outs.iter().map(|cells| cells.source), kernel_passes)
    }
}
