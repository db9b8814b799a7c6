//! Finds the blocks at whose start what a dominator assigned may no longer hold.
//!
//! They are those in which SSA form would have a phi: the iterated dominance frontier of the assignments. Only an
//! assignment that changes what a dominating one gave counts, and only below the highest of those. So the variables of
//! one arm of a switch, or of one inlined call, cost nothing outside it.

use smallvec::SmallVec;

use crate::{Block, Dominators, Function, IdMap, Term};

/// Frontiers can grow with the square of the code. Past this many steps for each block and assignment, the search ends.
const STEPS_PER_ITEM: usize = 512;

/// An assignment in `block` to what has the number `key`.
#[derive(Clone, Copy)]
pub(super) struct Site {
    pub(super) key: u32,
    pub(super) block: Block,
    pub(super) term: Term,
}

type Frontiers = IdMap<Block, SmallVec<[Block; 2]>>;

/// The keys that each block starts by forgetting; none if finding them takes too long. `sites` are in the preorder of
/// the dominator tree.
pub(super) fn find(
    function: &Function,
    dominators: &Dominators,
    mut sites: Vec<Site>,
) -> Option<IdMap<Block, Vec<u32>>> {
    let mut steps_left = STEPS_PER_ITEM * (dominators.preorder().len() + sites.len());
    let frontiers = frontiers(function, dominators, &mut steps_left)?;
    let mut keys_for_block = IdMap::<Block, Vec<u32>>::default();
    keys_for_block.reset(function.block_count(), Vec::new());
    sites.sort_by_key(|site| site.key);
    let (mut above, mut pending) = (Vec::<Site>::new(), Vec::new());
    for site in sites {
        while above.pop_if(|last| last.key != site.key || !dominators.dominates(last.block, site.block)).is_some() {}
        if above.last().is_some_and(|last| last.term != site.term && last.term != Term::UNKNOWN) {
            pending.push(site.block);
        }
        above.push(site);
        while let Some(block) = pending.pop() {
            steps_left = steps_left.checked_sub(frontiers[block].len())?;
            for &join in &frontiers[block] {
                let is_below = join != above[0].block && dominators.dominates(above[0].block, join);
                if is_below && keys_for_block[join].last() != Some(&site.key) {
                    keys_for_block[join].push(site.key);
                    pending.push(join);
                }
            }
        }
    }
    Some(keys_for_block)
}

/// The dominance frontiers, after Cooper, Harvey and Kennedy.
fn frontiers(function: &Function, dominators: &Dominators, steps_left: &mut usize) -> Option<Frontiers> {
    let mut frontiers = Frontiers::default();
    frontiers.reset(function.block_count(), SmallVec::new());
    for &join in dominators.preorder().iter().filter(|&&block| function.predecessors(block).len() > 1) {
        for &predecessor in function.predecessors(join) {
            let mut runner = Some(predecessor);
            while let Some(block) = runner.filter(|_| runner != dominators.parent(join))
                && frontiers[block].last() != Some(&join)
            {
                *steps_left = steps_left.checked_sub(1)?;
                frontiers[block].push(join);
                runner = dominators.parent(block);
            }
        }
    }
    Some(frontiers)
}
