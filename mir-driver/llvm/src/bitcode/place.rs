//! What stands at some byte of a file, for a message. Bitcode has no lines to show.

use super::codes::inst;
use super::contents::{Contents, is_bitcode};
use super::stream::Block;
use crate::Result;
use crate::names::excerpt;

/// Says what holds the byte `offset` of the bitcode in `bytes`, at which an error is.
///
/// That is a global, or an instruction, as in "instruction 3 (`call`) of block 2 of `@main`". Both count from 1. It is
/// `None` for other places, and if the damage is too great to tell.
pub fn place_in_bitcode(bytes: &[u8], offset: usize) -> Option<String> {
    let contents = is_bitcode(bytes).then(|| Contents::read(bytes))?.ok()?;
    let globals = contents.globals().ok()?;
    let global = globals.iter().find(|global| {
        global.record.at() == offset || global.body.is_some_and(|body| body.bytes().contains(&offset))
    })?;
    let name = match global.name.of(bytes) {
        [] => "a global without a name".into(),
        name => format!("`@{}`", excerpt(name)),
    };
    let instruction = global.body.and_then(|body| instruction_at(contents.info.open(bytes, body), offset).ok()?);
    Some(instruction.map_or(name.clone(), |instruction| format!("{instruction} of {name}")))
}

fn instruction_at(mut body: Block, offset: usize) -> Result<Option<String>> {
    let (mut block, mut count) = (1, 0);
    while let Some(head) = body.next_record()?.filter(|head| head.at() <= offset) {
        if let Some((name, ends_block)) = describe(head.code) {
            count += 1;
            if head.at() == offset {
                return Ok(Some(format!("instruction {count} ({name}) of block {block}")));
            }
            if ends_block {
                (block, count) = (block + 1, 0);
            }
        }
        body.skip(head)?;
    }
    Ok(None)
}

/// What to call the instruction with that code, and whether it ends its block.
fn describe(code: u32) -> Option<(&'static str, bool)> {
    Some(match code {
        inst::RETURN => ("`ret`", true),
        inst::BRANCH => ("`br`", true),
        inst::SWITCH => ("`switch`", true),
        inst::INDIRECT_BRANCH => ("`indirectbr`", true),
        inst::INVOKE => ("`invoke`", true),
        inst::CALL_AND_BRANCH => ("`callbr`", true),
        inst::RESUME => ("`resume`", true),
        inst::UNREACHABLE => ("`unreachable`", true),
        inst::BINARY => ("arithmetic", false),
        inst::NEGATE => ("`fneg`", false),
        inst::CAST => ("a cast", false),
        inst::COMPARE => ("a comparison", false),
        inst::SELECT => ("`select`", false),
        inst::FREEZE => ("`freeze`", false),
        inst::EXTRACT_LANE => ("`extractelement`", false),
        inst::INSERT_LANE => ("`insertelement`", false),
        inst::SHUFFLE => ("`shufflevector`", false),
        inst::EXTRACT_VALUE => ("`extractvalue`", false),
        inst::INSERT_VALUE => ("`insertvalue`", false),
        inst::PHI => ("`phi`", false),
        inst::LANDING_PAD => ("`landingpad`", false),
        inst::CALL => ("`call`", false),
        inst::VA_ARG => ("`va_arg`", false),
        inst::ALLOCA => ("`alloca`", false),
        inst::ADDRESS => ("`getelementptr`", false),
        inst::LOAD | inst::ATOMIC_LOAD => ("`load`", false),
        inst::STORE | inst::ATOMIC_STORE => ("`store`", false),
        inst::COMPARE_EXCHANGE => ("`cmpxchg`", false),
        inst::READ_MODIFY_WRITE => ("`atomicrmw`", false),
        inst::FENCE => ("`fence`", false),
        _ => return None,
    })
}
