//! The run-time system of `mir_testing::heap`: a collector that moves every object at every call, and poisons the old
//! copy. It finds its roots with the unwinder, and checks that the maps alone lead to the same frames.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::ffi::{c_int, c_void};
use std::ptr::{null_mut, with_exposed_provenance, with_exposed_provenance_mut};
use std::rc::Rc;

use mir_jit::{Frame, Input, Jit, Settings};
use mir_testing::heap::{LINKS, WORDS};

const POISON: usize = 0xdead_dead_dead_dead;

#[derive(Default)]
pub(super) struct Heap {
    jit: Option<Rc<Jit>>,
    /// The addresses of the objects that have not moved yet. No address is used twice.
    current: Vec<usize>,
    retired: Vec<usize>,
    pub(super) checksum: u64,
    /// The id and the state of the newest frame, at each collection.
    pub(super) newest: Vec<(u64, Vec<usize>)>,
}

thread_local! {
    static HEAP: RefCell<Heap> = RefCell::default();
    static EXCEPTION: Cell<Exception> = const { Cell::new(Exception([0; 16])) };
}

/// Room for an `_Unwind_Exception`.
#[repr(C, align(16))]
struct Exception([usize; 16]);

type Stop = extern "C" fn(c_int, c_int, u64, *mut c_void, *mut c_void, *mut c_void) -> c_int;

unsafe extern "C-unwind" {
    fn _Unwind_ForcedUnwind(exception: *mut Exception, stop: Stop, argument: *mut c_void) -> c_int;
}

fn words<'a>(object: usize) -> &'a mut [usize; WORDS] {
    // SAFETY: objects are freed only with the heap, and no two of these references are used at once.
    unsafe { &mut *with_exposed_provenance_mut(object) }
}

impl Heap {
    fn place(&mut self, content: [usize; WORDS]) -> usize {
        self.current.push(Box::into_raw(Box::new(content)).expose_provenance());
        *self.current.last().unwrap()
    }

    /// `own` is a root of the host.
    fn collect(&mut self, own: &mut usize) {
        let jit = self.jit.clone().unwrap();
        let frames = jit.walk_stack();
        check_steps(&jit, &frames);
        let old = std::mem::take(&mut self.current);
        let mut new_for_old: HashMap<usize, Option<usize>> = old.iter().map(|&object| (object, None)).collect();
        let mut forward = |heap: &mut Self, pointer: &mut usize| {
            if *pointer != 0 {
                let new = new_for_old.get_mut(pointer).expect("a root or a link is the start of a current object");
                *pointer = *new.get_or_insert_with(|| heap.place(*words(*pointer)));
            }
        };
        forward(self, own);
        // SAFETY: these frames wait for this call.
        frames.iter().flat_map(Frame::roots).for_each(|root| forward(self, unsafe { &mut *root }));
        let mut scanned = 0;
        while let Some(&object) = self.current.get(scanned) {
            words(object)[..LINKS].iter_mut().for_each(|link| forward(self, link));
            scanned += 1;
        }
        old.iter().for_each(|&object| words(object).fill(POISON));
        self.retired.extend(old);
        // SAFETY: as above.
        self.newest.push((frames[0].map.id, unsafe { frames[0].state() }));
    }
}

impl Drop for Heap {
    fn drop(&mut self) {
        for &object in self.retired.iter().chain(&self.current) {
            // SAFETY: `place` has made it, and the program has ended.
            drop(unsafe { Box::from_raw(with_exposed_provenance_mut::<[usize; WORDS]>(object)) });
        }
    }
}

/// Steps from each frame to its caller as a collector without an unwinder would.
fn check_steps(jit: &Jit, frames: &[Frame]) {
    for (place, frame) in frames.iter().enumerate() {
        let stack_pointer = frame.map.caller_stack.address(frame.stack_pointer, frame.frame_pointer);
        // SAFETY: the map says that the frame has saved a word there.
        let saved = |offset: i32| unsafe {
            *with_exposed_provenance::<usize>(stack_pointer.wrapping_add_signed(offset as isize))
        };
        let return_address = with_exposed_provenance(saved(frame.map.saved_return_address.unwrap()));
        let frame_pointer = frame.map.saved_frame_pointer.map_or(frame.frame_pointer, saved);
        let found = jit.stack_map(return_address).map(|_| (return_address, stack_pointer, frame_pointer));
        let caller = frames.get(place + 1);
        assert_eq!(found, caller.map(|caller| (caller.return_address, caller.stack_pointer, caller.frame_pointer)));
    }
}

fn collect(mut own: usize) -> usize {
    HEAP.with_borrow_mut(|heap| heap.collect(&mut own));
    own
}

extern "C" fn allocate(number: usize) -> usize {
    collect(0);
    let object = HEAP.with_borrow_mut(|heap| heap.place(std::array::from_fn(|index| number.wrapping_add(index))));
    words(object)[..LINKS].fill(object);
    object
}

extern "C" fn poll(_: usize, object: usize) {
    collect(object);
}

#[rustfmt::skip]
extern "C" fn spread(a: u64, b: u64, c: u64, d: u64, e: u64, f: u64, g: u64, h: u64, i: u64, j: u64, k: u64) -> u64 {
    collect(0);
    [a, b, c, d, e, f, g, h, i, j, k].into_iter().fold(0, u64::wrapping_add)
}

/// A forced unwinding runs each cleanup, and the program's first does not pass it on.
extern "C-unwind" fn throw_if_odd(number: usize) {
    extern "C" fn go_on(_: c_int, _: c_int, _: u64, _: *mut c_void, _: *mut c_void, _: *mut c_void) -> c_int {
        0
    }
    collect(0);
    if number % 2 == 1 {
        // SAFETY: this frame has nothing to drop, and the program has a handler.
        unsafe { _Unwind_ForcedUnwind(EXCEPTION.with(Cell::as_ptr), go_on, null_mut()) };
        unreachable!("the unwinding has failed");
    }
}

extern "C" fn note(number: u64) {
    HEAP.with_borrow_mut(|heap| heap.checksum = heap.checksum.wrapping_mul(31).wrapping_add(number));
}

extern "C" fn address_of_poll() -> *const u8 {
    poll as *const u8
}

/// A JIT that has the functions of the run-time system.
pub(super) fn jit_with_host(settings: Settings) -> Jit {
    let jit = Jit::new(settings).unwrap();
    let functions = [
        ("allocate", allocate as *const u8),
        ("poll", poll as *const u8),
        ("spread", spread as *const u8),
        ("throw_if_odd", throw_if_odd as *const u8),
        ("note", note as *const u8),
        ("address_of_poll", address_of_poll as *const u8),
    ];
    functions.into_iter().for_each(|(name, address)| jit.define_host_symbol(name, address).unwrap());
    jit
}

/// Compiles `input`, and calls its function `entry` with zeros. Returns the heap as it is then.
pub(super) fn run(settings: Settings, input: impl Into<Input>) -> Heap {
    let jit = jit_with_host(settings);
    jit.add(input).unwrap_or_else(|error| panic!("{error}"));
    // SAFETY: an entry takes up to three words, and the JIT outlives the call.
    let entry: extern "C" fn(usize, usize, usize) = unsafe { jit.function("entry") }.unwrap();
    HEAP.with_borrow_mut(|heap| heap.jit = Some(Rc::new(jit)));
    entry(0, 0, 0);
    HEAP.take()
}
