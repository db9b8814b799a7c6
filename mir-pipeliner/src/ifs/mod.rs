//! The pass `convert-ifs`: turns the `if`s of an innermost loop into selects, so that it can be pipelined.
//!
//! ```text
//! x = LOAD p                          x = LOAD p
//! if (x > limit) {                    c = x > limit
//!     y = LOAD q                      y = LOAD (c ? q : scratch)
//!     STORE x * y, p          =>      STORE x * y, (c ? p : scratch)
//!     n = n + 1                       n = c ? n + 1 : n
//! }
//! ```
//!
//! Both arms then run in every iteration. An access that the source would not make goes to a slot of the frame that
//! holds nothing, so it neither faults nor shows. An arm with anything else that could is never converted.
//!
//! | file | job |
//! |---|---|
//! | `body` | Finds the loops that can be converted |
//! | `estimate` | Their cycles with branches, and as a pipeline of selects |
//! | `flatten` | Converts one |

mod body;
mod estimate;
mod flatten;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use mir_core::{Block, BlockOrder, Context, Error, Function, FunctionFlags, Loops, Pass, Properties, Transform};

use crate::expand::remove_blocks;
use crate::validate::Paths;
use crate::{Mode, Model};
use body::Body;
use estimate::favours_selects;

const CONVERT: Transform = Transform::new("convert-ifs.convert", "loops whose branches became selects");

/// The pass `convert-ifs`, on generic SSA with frequencies. It comes before strength reduction.
pub struct IfConversion {
    model: Arc<Model>,
    mode: Mode,
}

impl IfConversion {
    /// Its name, for a pipeline that leaves it out but keeps its flags.
    pub const NAME: &str = "convert-ifs";
    /// Its transformations, for the same.
    pub const TRANSFORMS: &[Transform] = &[CONVERT];

    /// The pass for a [`Pipeliner`](crate::Pipeliner) with that model and mode.
    pub fn new(model: Arc<Model>, mode: Mode) -> Self {
        Self { model, mode }
    }

    fn is_forced(&self, function: &Function, header: Block) -> bool {
        self.mode == Mode::Always || function.block(header).loop_hints.initiation_interval.is_some()
    }

    /// Whether the pipeliner would look at the loop at all.
    fn is_wanted(&self, function: &Function, header: Block) -> bool {
        let info = function.block(header);
        !info.loop_hints.no_pipelining && (self.is_forced(function, header) || info.frequency >= 1.0)
    }
}

impl Pass for IfConversion {
    fn name(&self) -> &'static str {
        Self::NAME
    }

    fn is_optional(&self) -> bool {
        true
    }

    fn requires(&self) -> Properties {
        Properties::SSA
    }

    fn precedes(&self) -> Properties {
        Properties::LEGAL
    }

    fn transforms(&self) -> &'static [Transform] {
        Self::TRANSFORMS
    }

    fn run(&mut self, function: &mut Function, context: &mut Context<'_>) -> Result<(), Error> {
        // In a strict function, the floats of an arm that is not taken must raise no exception.
        let exempt = FunctionFlags::OPTIMISE_SIZE | FunctionFlags::COLD | FunctionFlags::STRICT_FLOAT;
        if self.mode == Mode::Never || function.attributes.flags.intersects(exempt) || !context.allows(CONVERT) {
            return Ok(());
        }
        let loops = context.analysis::<Loops>(function);
        let order = context.analysis::<BlockOrder>(function);
        let mut scratch = None;
        let mut emptied = Vec::new();
        for id in loops.all().filter(|&id| loops.is_innermost(id) && loops.is_reducible(id)) {
            let header = loops.header(id);
            if !self.is_wanted(function, header) {
                continue;
            }
            let Some(body) = Body::new(function, &order, loops.blocks(id)) else { continue };
            if !self.is_forced(function, header) && !favours_selects(function, &body, &self.model) {
                continue;
            }
            let location = function.last_inst(header).map(|last| function.location(last)).unwrap_or_default();
            let paths = Paths::record(function, &body.blocks);
            let chain = flatten::flatten(function, &body, &mut scratch);
            let fault = |error: Error| error.within(format!("the loop at {header} was converted wrongly")).at(location);
            paths.check(function, &chain).map_err(fault)?;
            context.record(CONVERT, function, location);
            emptied.extend(&body.blocks[1..]);
        }
        remove_blocks(function, emptied);
        Ok(())
    }
}
