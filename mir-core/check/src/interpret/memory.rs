//! Memory as separate objects, and what the calls in progress have promised about their use of it.
//!
//! An address holds the number of its object, which is never given out again. So each access is checked against the
//! object that its address was derived from.

use std::ops::Range;

use mir_core::{CallFlags, Type};
use smallvec::SmallVec;

use super::End;
use super::value::{Value, mask};

/// The upper bits of every address. Hardly any number that a program computes has them.
const TAG: u128 = 0x5a17 << 48;
const OBJECT_SHIFT: u32 = 24;
const MAX_OBJECT_BYTES: u64 = 1 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Byte {
    pub(super) bits: u8,
    pub(super) undefined: u8,
}

impl Byte {
    pub(super) const UNDEFINED: Self = Self { bits: 0, undefined: u8::MAX };

    pub(super) fn new(bits: u8) -> Self {
        Self { bits, undefined: 0 }
    }

    pub(super) fn value(self) -> Value {
        Value { bits: self.bits.into(), undefined: self.undefined.into(), poison: 0 }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum State {
    Writable,
    Constant,
    /// A slot outside its lifetime.
    Dead,
    /// A slot of a function that has returned.
    Freed,
}

struct Object {
    bytes: Range<usize>,
    address: u128,
    state: State,
}

/// What a call in progress has promised.
pub(super) struct Promise {
    pub(super) flags: CallFlags,
    /// The objects from this one on were made during the call.
    pub(super) first_own: usize,
    /// The objects that its arguments point into.
    pub(super) passed: SmallVec<[usize; 4]>,
    /// The slots of its caller, if the call may become a jump.
    pub(super) barred: Range<usize>,
}

#[derive(Default)]
pub(super) struct Objects {
    objects: Vec<Object>,
    bytes: Vec<Byte>,
    pub(super) promises: Vec<Promise>,
}

impl Objects {
    pub(super) fn count(&self) -> usize {
        self.objects.len()
    }

    /// Adds an object of undefined bytes. Its address is a multiple of `align`, and of no greater power of two.
    pub(super) fn add(&mut self, size: u64, align: u64) -> Result<usize, End> {
        if size.max(align) > MAX_OBJECT_BYTES {
            return Err(End::Undecided("an object of more than 1 MiB"));
        }
        let (object, start) = (self.objects.len(), self.bytes.len());
        self.bytes.resize(start + size as usize, Byte::UNDEFINED);
        let address = TAG | (object as u128) << OBJECT_SHIFT | u128::from(align);
        self.objects.push(Object { bytes: start..self.bytes.len(), address, state: State::Writable });
        Ok(object)
    }

    pub(super) fn address(&self, object: usize) -> u128 {
        self.objects[object].address
    }

    /// The object that `address` is derived from.
    pub(super) fn at(&self, address: u128) -> Option<usize> {
        usize::try_from((address ^ TAG) >> OBJECT_SHIFT).ok().filter(|&object| object < self.objects.len())
    }

    pub(super) fn state(&self, object: usize) -> State {
        self.objects[object].state
    }

    pub(super) fn set_state(&mut self, object: usize, state: State) {
        self.objects[object].state = state;
    }

    /// All bytes of `object`, without any check.
    pub(super) fn content(&mut self, object: usize) -> &mut [Byte] {
        &mut self.bytes[self.objects[object].bytes.clone()]
    }

    /// Checks that `object` may be read, or written.
    pub(super) fn admit(&self, object: usize, writes: bool) -> Result<(), End> {
        match (self.state(object), writes) {
            (State::Constant, false) => return Ok(()),
            (State::Writable, _) | (State::Dead, false) => {}
            _ => return Err(End::Undefined("an access to an object that is constant or no longer there")),
        }
        let forbidding = if writes { CallFlags::NO_WRITES } else { CallFlags::NO_READS };
        let is_broken = |promise: &Promise| {
            promise.flags.contains(forbidding)
                || promise.flags.contains(CallFlags::ONLY_ARGUMENTS) && !promise.passed.contains(&object)
                || promise.barred.contains(&object)
        };
        match self.promises.iter().any(|promise| object < promise.first_own && is_broken(promise)) {
            true => Err(End::Undefined("an access that the flags of a call rule out")),
            false => Ok(()),
        }
    }

    /// The `size` bytes at `address`, to read or to write.
    pub(super) fn access(&mut self, address: u128, size: u128, writes: bool) -> Result<&mut [Byte], End> {
        const OUTSIDE: End = End::Undefined("an access outside its object");
        let object = self.at(address).ok_or(OUTSIDE)?;
        self.admit(object, writes)?;
        let start = address.checked_sub(self.address(object)).ok_or(OUTSIDE)? as usize;
        let end = start.saturating_add(size as usize);
        self.content(object).get_mut(start..end).ok_or(OUTSIDE)
    }

    pub(super) fn load(&mut self, ty: Type, address: u128) -> Result<Value, End> {
        if ty.bits() > 128 {
            return Err(End::TOO_WIDE);
        }
        let bytes = self.access(address, ty.bytes().into(), false)?;
        Ok(Value::from_lanes(8, bytes.iter().map(|byte| byte.value())).map(|bits| bits & mask(ty.bits())))
    }

    pub(super) fn store(&mut self, ty: Type, address: u128, value: Value) -> Result<(), End> {
        // The passes copy bytes as whole words, through which poison would spread to its neighbours.
        if value.poison != 0 {
            return Err(End::Undefined("a store of poison"));
        }
        let bits = value.bits.to_le_bytes();
        let undefined = (value.undefined | !mask(ty.bits())).to_le_bytes();
        for (index, byte) in self.access(address, ty.bytes().into(), true)?.iter_mut().enumerate() {
            *byte = Byte { bits: bits[index], undefined: undefined[index] };
        }
        Ok(())
    }
}
