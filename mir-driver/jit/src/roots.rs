//! What a collector asks of the JIT: the stack map at a return address, and the roots of the frames on a stack.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Deref;
use std::ptr::with_exposed_provenance_mut;
use std::sync::Arc;

use mir_target::emit::image::Image;
use mir_target::emit::{FramePlace, StackMap, StateValue};

use crate::system::backtrace::Activation;

/// The stack maps of one image.
struct Maps {
    /// Each with its return address, ascending.
    list: Vec<(u64, StackMap)>,
    frame_pointer_column: u16,
}

/// The stack maps of all that is loaded. Only images that have some are listed.
#[derive(Default)]
pub(crate) struct Safepoints {
    maps_for_start: BTreeMap<u64, Arc<Maps>>,
}

impl Safepoints {
    /// Adds the maps of `image`, whose segment of code is at `start`.
    pub(crate) fn add(&mut self, image: &Image<'_>, start: u64) {
        if image.functions().iter().any(|function| !function.stack_maps().is_empty()) {
            let maps = image.functions().iter().flat_map(|function| {
                let entry = start + function.offset();
                function.stack_maps().iter().map(move |map| (entry + u64::from(map.return_offset), map.clone()))
            });
            let frame_pointer_column = image.platform().frame_pointer_column.expect("each host has a frame pointer");
            self.maps_for_start.insert(start, Arc::new(Maps { list: maps.collect(), frame_pointer_column }));
        }
    }

    pub(crate) fn remove(&mut self, start: u64) {
        self.maps_for_start.remove(&start);
    }

    pub(crate) fn find(&self, return_address: u64) -> Option<Safepoint> {
        let (_, maps) = self.maps_for_start.range(..return_address).next_back()?;
        let place = maps.list.binary_search_by_key(&return_address, |&(address, _)| address).ok()?;
        Some(Safepoint { maps: maps.clone(), place })
    }
}

/// The [`StackMap`] of a call, as [`Jit::stack_map`](crate::Jit::stack_map) finds it. It outlives the module.
#[derive(Clone)]
pub struct Safepoint {
    maps: Arc<Maps>,
    place: usize,
}

impl Deref for Safepoint {
    type Target = StackMap;

    fn deref(&self) -> &StackMap {
        &self.maps.list[self.place].1
    }
}

impl fmt::Debug for Safepoint {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        (**self).fmt(out)
    }
}

/// A frame that waits at a safepoint, as [`Jit::walk_stack`](crate::Jit::walk_stack) finds it.
#[derive(Debug)]
#[non_exhaustive]
pub struct Frame {
    /// Its stack map.
    pub map: Safepoint,
    /// Where its call returns to.
    pub return_address: *const u8,
    /// Its stack pointer at that call.
    pub stack_pointer: usize,
    /// What the register for frame pointers held at that call.
    pub frame_pointer: usize,
}

impl Frame {
    pub(crate) fn new(map: Safepoint, activation: &Activation<'_>) -> Self {
        Self {
            return_address: std::ptr::with_exposed_provenance(activation.return_address()),
            stack_pointer: activation.stack_pointer(),
            frame_pointer: activation.register(map.maps.frame_pointer_column),
            map,
        }
    }

    /// The word at `place`.
    pub fn word(&self, place: FramePlace) -> *mut usize {
        with_exposed_provenance_mut(place.address(self.stack_pointer, self.frame_pointer))
    }

    /// The words that hold its managed pointers. A collector may read and write them until the frame's call returns.
    pub fn roots(&self) -> impl Iterator<Item = *mut usize> {
        self.map.roots.iter().map(|&place| self.word(place))
    }

    /// The values of its [state](StackMap::state).
    ///
    /// # Safety
    /// The frame's call has not returned yet.
    #[allow(unsafe_code)]
    pub unsafe fn state(&self) -> Vec<usize> {
        let value = |value: &StateValue| match *value {
            StateValue::Constant(number) => number as usize,
            // SAFETY: the word lies in the frame, which is still there.
            StateValue::Stored(place) => unsafe { self.word(place).read() },
            StateValue::Address(place) => self.word(place).addr(),
        };
        self.map.state.iter().map(value).collect()
    }
}
