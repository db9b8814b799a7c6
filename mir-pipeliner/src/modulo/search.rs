//! The search for the least interval: the heuristics upward from the bounds, then the exact search below their result.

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
    /// A few percent of a long interval are not worth more tries.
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

struct Searcher<'a> {
    problem: &'a Problem<'a>,
    options: &'a SearchOptions,
    order: Vec<usize>,
}

impl Graph {
    /// Looks for the schedule with the least interval that stays within the register limits.
    pub fn schedule(&self, options: &SearchOptions) -> Result<Search, Error> {
        let problem = &Problem::new(self);
        let bounds = bounds(problem)?;
        let least = bounds.interval();
        let first = options.interval.unwrap_or(least);
        let is_hopeless = first < least || options.interval.is_none() && least > options.max_interval;
        let order = if is_hopeless { Vec::new() } else { swing::order(problem, least.into()) };
        let searcher = Searcher { problem, options, order };
        let last =
            options.interval.unwrap_or(options.max_interval).min(MAX_INTERVAL).min(searcher.serial_length().max(first));
        let (mut attempts, mut schedule) = (Vec::new(), None);
        let mut next = Some(first).filter(|first| (least..=last).contains(first));
        while let Some(interval) = next {
            let outcome;
            (outcome, schedule) = searcher.heuristics(interval);
            attempts.push(Attempt { interval, outcome });
            let step = match attempts.len() {
                SINGLE_STEPS.. => interval.div_ceil(8),
                tried if options.is_hurried => (interval * tried as u32 / 32).max(1),
                _ => 1,
            };
            next = (schedule.is_none() && interval < last).then(|| (interval + step).min(last));
        }
        // After a long step, one look back.
        if let [.., failed, found] = attempts[..]
            && schedule.is_some()
            && failed.interval + 1 < found.interval
        {
            let interval = failed.interval.midpoint(found.interval);
            let (outcome, better) = searcher.heuristics(interval);
            attempts.pop();
            attempts.push(Attempt { interval, outcome });
            attempts.extend(better.is_none().then_some(found));
            schedule = better.or(schedule);
        }
        // Where registers run short, a smaller interval hardly helps.
        let is_short = attempts.iter().any(|attempt| attempt.outcome == Outcome::TooManyRegisters);
        let open = attempts.iter().filter(|attempt| attempt.outcome == Outcome::BudgetRanOut).count() as u64;
        for place in 0..attempts.len() {
            if attempts[place].outcome == Outcome::BudgetRanOut && !(options.is_hurried && is_short) {
                let found;
                (attempts[place].outcome, found) = searcher.exact(attempts[place].interval, options.budget / open);
                if found.is_some() {
                    schedule = found;
                    attempts.truncate(place + 1);
                    break;
                }
            }
        }
        if first < least {
            attempts.push(Attempt { interval: first, outcome: Outcome::Impossible });
        }
        let has = |outcome| attempts.iter().any(|attempt| attempt.outcome == outcome);
        let has_gaps = attempts.windows(2).any(|pair| pair[0].interval + 1 < pair[1].interval);
        let verdict = match () {
            () if has(Outcome::TooManyRegisters) || has(Outcome::TooManyStages) => Verdict::Limited,
            () if has(Outcome::BudgetRanOut) || has_gaps => Verdict::BudgetRanOut,
            () if schedule.is_none() => Verdict::Impossible,
            () if first > least => Verdict::Requested,
            () => Verdict::Optimal,
        };
        Ok(Search { bounds, attempts, schedule, verdict })
    }
}

impl<'a> Searcher<'a> {
    /// An interval at which the operations fit one after another.
    fn serial_length(&self) -> u32 {
        let span = |operation| {
            let held = self.problem.ways(operation)[0].iter().map(|need| need.start + need.ticks);
            held.chain(self.problem.outgoing(operation).map(|arc| arc.latency)).max().unwrap_or(0)
        };
        (0..self.problem.len()).map(span).sum::<i64>() as u32
    }

    fn fewest_stages(&self, interval: u32) -> u32 {
        self.problem.depths(interval.into()).into_iter().max().unwrap_or(0) as u32 / interval + 1
    }

    /// Shortens a complete table, and returns its schedule with a cost, or the limit that it breaks.
    fn finish(&self, table: &mut Table<'_>) -> Result<(Schedule, (u32, u32)), Outcome> {
        lifetimes::shorten(table);
        let (schedule, graph) = (Schedule::from_table(table), self.problem.graph);
        let pressure = schedule.pressure(graph);
        if pressure.iter().zip(&graph.banks).any(|(&live, bank)| live > bank.1) {
            return Err(Outcome::TooManyRegisters);
        }
        let cost = (schedule.stages(), pressure.iter().sum());
        if cost.0 > self.options.max_stages { Err(Outcome::TooManyStages) } else { Ok((schedule, cost)) }
    }

    fn heuristics(&self, interval: u32) -> (Outcome, Option<Schedule>) {
        let (mut best, mut least_cost) = ((Outcome::BudgetRanOut, None), (u32::MAX, 0));
        let (problem, tries) = (self.problem, if self.options.is_hurried { 3 } else { 6 });
        for (method, is_spread) in [(Outcome::Swing, false), (Outcome::Iterative, false), (Outcome::Iterative, true)] {
            let table = match method {
                Outcome::Swing => swing::schedule(problem, interval.into(), &self.order),
                _ if is_spread && best.0 != Outcome::TooManyRegisters => break,
                _ if self.options.is_hurried && best.1.is_some() && least_cost.0 <= self.fewest_stages(interval) => {
                    break;
                }
                _ => iterative::schedule(problem, interval.into(), tries, is_spread),
            };
            match table.map(|mut table| self.finish(&mut table)) {
                Some(Ok((schedule, cost))) if cost < least_cost => {
                    (best, least_cost) = ((method, Some(schedule)), cost)
                }
                Some(Err(limit)) if best.1.is_none() => best.0 = limit,
                _ => {}
            }
        }
        best
    }

    fn exact(&self, interval: u32, budget: u64) -> (Outcome, Option<Schedule>) {
        let broken = std::cell::Cell::new(None);
        let finish = |table: &mut Table<'_>| self.finish(table).map_err(|limit| broken.set(Some(limit))).is_ok();
        match exact::search(self.problem, interval.into(), &self.order, budget, finish) {
            Exact::Found(table) => (Outcome::Exact, Some(Schedule::from_table(&table))),
            Exact::Exhausted => (broken.get().unwrap_or(Outcome::Impossible), None),
            Exact::OutOfBudget => (broken.get().unwrap_or(Outcome::BudgetRanOut), None),
        }
    }
}
