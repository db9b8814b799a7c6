//! Numbers in allocated code, which are made sixteen bits at a time.

use mir_core::PReg;

use super::table::*;
use mir_target_api::{Inserter, emit};

fn is_word(number: i64) -> bool {
    i32::try_from(number).is_ok()
}

/// Makes `number` in at most five instructions.
pub(super) fn move_number(out: &mut Inserter<'_>, to: PReg, number: i64) {
    if is_short(number) {
        emit!(out, LI, to, number);
        return;
    }
    let trailing = i64::from(number.trailing_zeros());
    let leading = i64::from(number.leading_zeros());
    // The bits between the outer zeros, extended by their sign.
    let core = number << leading >> leading >> trailing;
    if is_word(number) {
        emit!(out, LIS, to, number >> 16);
    } else if is_word(core) {
        // The mask of the rotation clears what the sign has set.
        move_number(out, to, core);
        emit!(out, RLDIC, to, to, trailing, leading);
        return;
    } else {
        move_number(out, to, number >> 32);
        emit!(out, RLDICR, to, to, 32, 31);
        if number >> 16 & 0xffff != 0 {
            emit!(out, ORIS, to, to, number >> 16 & 0xffff);
        }
    }
    if number & 0xffff != 0 {
        emit!(out, ORI, to, to, number & 0xffff);
    }
}
