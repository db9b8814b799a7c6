//! Puts each variable, largest first, into the first gap that those it conflicts with leave in an earlier one's slot.

use mir_core::{Frame, Slot, SlotInfo, SlotKind};

use super::conflicts::Conflicts;

/// No variable lies further into its host.
pub(super) const MAX_OFFSET: i32 = 1 << 30;

/// Where a variable lies.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub(super) host: Slot,
    pub(super) offset: i32,
}

/// The bytes that a variable takes in its host.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Extent {
    /// The host's place in the list of variables.
    host: usize,
    start: u64,
    end: u64,
}

#[derive(Default)]
pub(super) struct Packer {
    extents: Vec<Extent>,
    places: Vec<Place>,
    /// Buffers share only with buffers, which lie next to the stack protector's guard and above all else.
    buffer_hosts: Vec<usize>,
    other_hosts: Vec<usize>,
    /// What the variable being placed must keep clear of, sorted.
    taken: Vec<Extent>,
}

impl Packer {
    /// The place of each of `variables`, which are sorted by descending size.
    pub(super) fn pack(&mut self, frame: &Frame, variables: &[Slot], conflicts: &Conflicts) -> &[Place] {
        self.extents.clear();
        self.places.clear();
        self.buffer_hosts.clear();
        self.other_hosts.clear();
        for (number, &slot) in variables.iter().enumerate() {
            let info = &frame.slots[slot];
            self.taken.clear();
            self.taken.extend(conflicts.earlier(number).map(|other| self.extents[other]));
            self.taken.sort_unstable();
            let hosts = if info.kind == SlotKind::Buffer { &mut self.buffer_hosts } else { &mut self.other_hosts };
            // A host without a conflict has room, so the search is no longer than the list of conflicts.
            let mut taken = &self.taken[..];
            let found = hosts.iter().find_map(|&host| {
                taken = &taken[taken.iter().take_while(|extent| extent.host < host).count()..];
                let count = taken.iter().take_while(|extent| extent.host == host).count();
                Some((host, find_gap(info, frame.slots[variables[host]].size, &taken[..count])?))
            });
            let (host, start) = found.unwrap_or_else(|| {
                hosts.push(number);
                (number, 0)
            });
            self.extents.push(Extent { host, start, end: start + info.size });
            self.places.push(Place { host: variables[host], offset: start as i32 });
        }
        &self.places
    }
}

/// The offset at which `variable` fits into a host of `host_size` bytes beside what is `taken` of it.
fn find_gap(variable: &SlotInfo, host_size: u64, taken: &[Extent]) -> Option<u64> {
    let align = u64::from(variable.align);
    let last_start = (host_size - variable.size).min(MAX_OFFSET as u64);
    // A buffer ends where its host does, so that an overflow reaches the guard as soon as it would from its own slot.
    let mut start = if variable.kind == SlotKind::Buffer { last_start - last_start % align } else { 0 };
    for extent in taken {
        if extent.start >= start + variable.size {
            break;
        }
        start = start.max(extent.end.next_multiple_of(align));
    }
    (start <= last_start).then_some(start)
}
