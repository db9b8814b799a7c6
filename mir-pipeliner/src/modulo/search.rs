//! The search for the least interval.
//!
//! 1. The heuristics try intervals upward from the bounds, until one has a schedule within the limits.
//! 2. The exact search then tries the intervals at which they found nothing, the least first.
//!
//! A heuristic's failure proves nothing. So a schedule is called optimal only if each smaller interval is below the
//! bounds or was exhausted by the exact search.

use mir_core::Error;
use serde::Serialize;

use super::bounds::bounds;
use super::exact::{self, Exact};
use super::problem::Problem;
use super::schedule::MAX_INTERVAL;
use super::table::Table;
use super::{Bounds, Graph, Schedule, iterative, lifetimes, swing};

/// How many intervals are tried one by one before the steps grow.
const SINGLE_STEPS: usize = 8;
/// Each later step adds one part in this many, so that a hopeless graph takes few tries.
const LONG_STEP_ONE_IN: u32 = 8;
/// In a hurry, the first step already adds one part in this many, the second two, and so on.
const HURRIED_STEP_ONE_IN: u32 = 32;
/// How many placements iterative scheduling may make for each operation (Rau's budget ratio).
const TRIES: usize = 6;
const HURRIED_TRIES: usize = 3;

/// The limits of a search.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct SearchOptions {
    /// The steps that the exact search may take in all.
    pub budget: u64,
    /// The most stages.
    pub max_stages: u32,
    /// The greatest interval, in ticks. It is never above 16,384.
    pub max_interval: u32,
    /// The one interval to try, in ticks.
    pub interval: Option<u32>,
    /// Whether to save time, as a compile does: a few percent of a long interval are not worth more tries.
    pub(crate) is_hurried: bool,
}

impl Default for SearchOptions {
    fn default() -> Self {
        Self { budget: 1_000_000, max_stages: 1024, max_interval: MAX_INTERVAL, interval: None, is_hurried: false }
    }
}

/// What came of one interval.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Outcome {
    /// Swing modulo scheduling found a schedule.
    Swing,
    /// Iterative modulo scheduling found one.
    Iterative,
    /// The exact search found one.
    Exact,
    /// It is proven that there is none.
    Impossible,
    /// Those found need too many registers.
    TooManyRegisters,
    /// Those found have too many stages.
    TooManyStages,
    /// The heuristics found none, and the exact search ran out of budget.
    BudgetRanOut,
}

/// One interval that was tried.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Attempt {
    /// The interval, in ticks.
    pub interval: u32,
    /// What came of it.
    pub outcome: Outcome,
}

/// What a search has proven.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Verdict {
    /// No smaller interval has a schedule.
    Optimal,
    /// No interval that was allowed has a schedule.
    Impossible,
    /// A smaller interval may have one.
    BudgetRanOut,
    /// A smaller interval has one, but none was found within the limits on registers and stages.
    Limited,
    /// The interval was asked for, and smaller ones were not tried.
    Requested,
}

/// The result of [`Graph::schedule`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Search {
    /// The lower bounds.
    pub bounds: Bounds,
    /// The intervals tried, ascending.
    pub attempts: Vec<Attempt>,
    /// The best schedule found.
    pub schedule: Option<Schedule>,
    /// What is proven about it.
    pub verdict: Verdict,
}

/// What makes one schedule better than another at the same interval. The least is the best.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Expense {
    stages: u32,
    registers: u32,
}

struct Searcher<'a> {
    problem: &'a Problem<'a>,
    options: &'a SearchOptions,
    /// The order in which swing scheduling and the exact search place operations.
    order: Vec<usize>,
    attempts: Vec<Attempt>,
    best: Option<Schedule>,
}

impl Graph {
    /// Looks for the schedule with the least interval that stays within the register limits.
    pub fn schedule(&self, options: &SearchOptions) -> Result<Search, Error> {
        let problem = &Problem::new(self);
        let bounds = bounds(problem)?;
        let least = bounds.interval();
        let first = options.interval.unwrap_or(least);
        let mut searcher = Searcher { problem, options, order: Vec::new(), attempts: Vec::new(), best: None };
        let last_allowed = options.interval.unwrap_or(options.max_interval).min(MAX_INTERVAL);
        if first < least {
            searcher.attempts.push(Attempt { interval: first, outcome: Outcome::Impossible });
        } else if first <= last_allowed {
            searcher.order = swing::order(problem, least.into());
            searcher.climb(first, last_allowed.min(searcher.serial_length().max(first)));
            searcher.look_back();
            searcher.settle_open_intervals();
        }
        let verdict = searcher.verdict(first > least);
        Ok(Search { bounds, attempts: searcher.attempts, schedule: searcher.best, verdict })
    }
}

impl<'a> Searcher<'a> {
    /// Tries the heuristics from `interval` up to `last`, until they find a schedule.
    fn climb(&mut self, mut interval: u32, last: u32) {
        loop {
            let (outcome, found) = self.heuristics(interval);
            self.attempts.push(Attempt { interval, outcome });
            self.best = found;
            if self.best.is_some() || interval == last {
                return;
            }
            let step = match self.attempts.len() {
                SINGLE_STEPS.. => interval.div_ceil(LONG_STEP_ONE_IN),
                tried if self.options.is_hurried => (interval * tried as u32 / HURRIED_STEP_ONE_IN).max(1),
                _ => 1,
            };
            interval = (interval + step).min(last);
        }
    }

    /// If the step that led to a schedule skipped intervals, tries the middle one of those.
    fn look_back(&mut self) {
        if let [.., failed, found] = self.attempts[..]
            && self.best.is_some()
            && failed.interval + 1 < found.interval
        {
            let interval = failed.interval.midpoint(found.interval);
            let (outcome, better) = self.heuristics(interval);
            self.attempts.insert(self.attempts.len() - 1, Attempt { interval, outcome });
            if better.is_some() {
                self.best = better;
                self.attempts.pop();
            }
        }
    }

    /// Gives the exact search the intervals at which the heuristics found nothing, each with a share of the budget.
    fn settle_open_intervals(&mut self) {
        // Where registers run short, a smaller interval hardly helps.
        if self.options.is_hurried && self.count(Outcome::TooManyRegisters) > 0 {
            return;
        }
        let open = self.count(Outcome::BudgetRanOut) as u64;
        for place in 0..self.attempts.len() {
            if self.attempts[place].outcome != Outcome::BudgetRanOut {
                continue;
            }
            let (outcome, found) = self.exact(self.attempts[place].interval, self.options.budget / open);
            self.attempts[place].outcome = outcome;
            if found.is_some() {
                self.best = found;
                self.attempts.truncate(place + 1);
                return;
            }
        }
    }

    fn count(&self, outcome: Outcome) -> usize {
        self.attempts.iter().filter(|attempt| attempt.outcome == outcome).count()
    }

    fn verdict(&self, started_above_bounds: bool) -> Verdict {
        let has_gaps = self.attempts.windows(2).any(|pair| pair[0].interval + 1 < pair[1].interval);
        if self.count(Outcome::TooManyRegisters) + self.count(Outcome::TooManyStages) > 0 {
            Verdict::Limited
        } else if self.count(Outcome::BudgetRanOut) > 0 || has_gaps {
            Verdict::BudgetRanOut
        } else if self.best.is_none() {
            Verdict::Impossible
        } else if started_above_bounds {
            Verdict::Requested
        } else {
            Verdict::Optimal
        }
    }
    /// An interval at which the operations fit one after another.
    fn serial_length(&self) -> u32 {
        let span = |operation| {
            let held = self.problem.ways(operation)[0].iter().map(|need| need.start + need.ticks);
            held.chain(self.problem.outgoing(operation).map(|edge| edge.latency)).max().unwrap_or(0)
        };
        (0..self.problem.len()).map(span).sum::<i64>() as u32
    }

    /// The stages that the longest path needs, which no schedule can beat.
    fn fewest_stages(&self, interval: u32) -> u32 {
        self.problem.depths(interval.into()).into_iter().max().unwrap_or(0) as u32 / interval + 1
    }

    /// Shortens a complete table, and returns its schedule with its expense, or the limit that it breaks.
    fn finish(&self, table: &mut Table<'_>) -> Result<(Schedule, Expense), Outcome> {
        lifetimes::shorten(table);
        let (schedule, graph) = (Schedule::from_table(table), self.problem.graph);
        let pressure = schedule.pressure(graph);
        if pressure.iter().zip(&graph.banks).any(|(&live, bank)| live > bank.count) {
            return Err(Outcome::TooManyRegisters);
        }
        if schedule.stages() > self.options.max_stages {
            return Err(Outcome::TooManyStages);
        }
        let expense = Expense { stages: schedule.stages(), registers: pressure.iter().sum() };
        Ok((schedule, expense))
    }

    /// The best schedule that the heuristics find at `interval`, and which of them found it or why none did.
    fn heuristics(&self, interval: u32) -> (Outcome, Option<Schedule>) {
        let mut outcome = Outcome::BudgetRanOut;
        let mut best: Option<(Schedule, Expense)> = None;
        let tries = if self.options.is_hurried { HURRIED_TRIES } else { TRIES };
        for (method, is_spread) in [(Outcome::Swing, false), (Outcome::Iterative, false), (Outcome::Iterative, true)] {
            // Spreading only saves registers. And in a hurry, a schedule with the fewest stages is good enough.
            if is_spread && outcome != Outcome::TooManyRegisters
                || self.options.is_hurried
                    && best.as_ref().is_some_and(|(_, expense)| expense.stages <= self.fewest_stages(interval))
            {
                break;
            }
            let table = match method {
                Outcome::Swing => swing::schedule(self.problem, interval.into(), &self.order),
                _ => iterative::schedule(self.problem, interval.into(), tries, is_spread),
            };
            let Some(mut table) = table else { continue };
            match self.finish(&mut table) {
                Ok((schedule, expense)) if best.as_ref().is_none_or(|&(_, least)| expense < least) => {
                    outcome = method;
                    best = Some((schedule, expense));
                }
                Err(limit) if best.is_none() => outcome = limit,
                _ => {}
            }
        }
        (outcome, best.map(|(schedule, _)| schedule))
    }

    fn exact(&self, interval: u32, budget: u64) -> (Outcome, Option<Schedule>) {
        // The limit that a complete schedule broke, if any did. Then the interval is not impossible, only too costly.
        let broken = std::cell::Cell::new(None);
        let finish = |table: &mut Table<'_>| self.finish(table).map_err(|limit| broken.set(Some(limit))).is_ok();
        match exact::search(self.problem, interval.into(), &self.order, budget, finish) {
            Exact::Found(table) => (Outcome::Exact, Some(Schedule::from_table(&table))),
            Exact::Exhausted => (broken.get().unwrap_or(Outcome::Impossible), None),
            Exact::OutOfBudget => (broken.get().unwrap_or(Outcome::BudgetRanOut), None),
        }
    }
}
