//! All that a JIT has in memory, and the steps by which a module comes and goes.

use std::collections::BTreeMap;
use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use mir_core::{Error, Initialiser};
use mir_target::emit::Platform;
use mir_target::emit::image::{Image, Import, Linked, Segment};

use crate::entries::Entries;
use crate::location::{CodeMap, Location};
use crate::names::{Definition, Exports, Names, Owner};
use crate::perf;
use crate::roots::Safepoints;
use crate::settings::Settings;
#[cfg(feature = "gdb")]
use crate::system::gdb;
use crate::system::memory::{Memory, Sealed, Writable};
use crate::system::{process, unwind};

/// The name by which C++ tells `__cxa_atexit` which module a destructor belongs to.
const MODULE_HANDLE: &str = "__dso_handle";

/// A module of a [`Jit`](crate::Jit). No two of a process are equal, and a later one is greater.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ModuleId(u64);

impl ModuleId {
    fn next() -> Self {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        Self(COUNT.fetch_add(1, Ordering::Relaxed))
    }
}

/// What runs when a module is freed.
#[derive(Default)]
pub(crate) struct AtExit {
    /// In the order in which they run.
    pub(crate) destructors: Vec<u64>,
    /// Its [`MODULE_HANDLE`], if it asked for one. All parts share it, so that their handlers keep one order.
    pub(crate) handle: Option<u64>,
}

/// One image in memory. The fields are dropped in this order, so its memory outlives what points into it.
struct Part {
    #[cfg(feature = "gdb")]
    _debugger: Option<gdb::Registration>,
    _unwinder: Option<unwind::Registration>,
    map: Arc<CodeMap>,
    _memory: Sealed,
}

#[derive(Default)]
struct Module {
    parts: Vec<Part>,
    exports: Exports,
    /// The earlier modules whose addresses it holds.
    needs: Vec<ModuleId>,
    /// How many later modules need it.
    users: usize,
    at_exit: AtExit,
    is_withdrawn: bool,
}

/// A constructor or a destructor.
struct Routine {
    priority: u16,
    address: u64,
}

#[derive(Default)]
pub(crate) struct Loaded {
    pub(crate) names: Names,
    modules: BTreeMap<ModuleId, Module>,
    map_for_start: BTreeMap<u64, Arc<CodeMap>>,
    pub(crate) safepoints: Safepoints,
    entries: Entries,
    memory: Memory,
}

pub(crate) fn no_memory(error: io::Error) -> Error {
    Error::input(format!("the system refuses memory for code: {error}"))
}

impl Loaded {
    /// The oldest come first.
    pub(crate) fn modules(&self) -> Vec<ModuleId> {
        self.modules.keys().copied().collect()
    }

    pub(crate) fn locate(&self, address: u64) -> Option<Location> {
        let (_, map) = self.map_for_start.range(..=address).next_back()?;
        map.locate(address)
    }

    /// The address of the entry `name`, which is made unless it exists.
    pub(crate) fn add_entry(
        &mut self,
        name: &str,
        platform: impl FnOnce() -> Result<Platform, Error>,
    ) -> Result<u64, Error> {
        if let Some(Definition { address, owner: Owner::Entry(_) }) = self.names.get(name) {
            return Ok(address);
        }
        let (number, address) = self.entries.next(&mut self.memory, platform)?;
        self.names.define(name, Definition { address, owner: Owner::Entry(number) })?;
        self.entries.take_next();
        Ok(address)
    }

    /// Loads `images` as one module, and returns it with its constructors.
    pub(crate) fn load(&mut self, images: &[Image<'_>], settings: &Settings) -> Result<(ModuleId, Vec<u64>), Error> {
        let (id, mut module) = (ModuleId::next(), Module::default());
        let linked = self.link(id, &mut module, images, settings);
        let constructors = linked.inspect_err(|_| self.names.remove(&module.exports.names))?;

        // Nothing fails from here on, and only now can another thread reach the code.
        for needed in &module.needs {
            self.modules.get_mut(needed).expect("it has a name").users += 1;
        }
        for part in module.parts.iter().filter(|part| part.map.has_functions()) {
            self.map_for_start.insert(part.map.start(), part.map.clone());
        }
        for (image, part) in images.iter().zip(&module.parts) {
            self.safepoints.add(image, part.map.start());
        }
        for redefinition in &module.exports.redefinitions {
            self.entries.redirect(redefinition.entry, redefinition.body);
        }
        self.modules.insert(id, module);
        Ok((id, constructors))
    }

    /// Fills in `module`. All that it changes outside are the names that the module's exports list.
    fn link(
        &mut self,
        id: ModuleId,
        module: &mut Module,
        images: &[Image<'_>],
        settings: &Settings,
    ) -> Result<Vec<u64>, Error> {
        let blocks = images.iter().map(|image| self.memory.allocate(image.extents()));
        let blocks = blocks.collect::<Result<Vec<_>, _>>().map_err(no_memory)?;
        let starts: Vec<_> = blocks.iter().map(Writable::starts).collect();
        let handle = blocks.iter().find_map(Writable::first_address);
        self.names.export(id, images, &starts, &mut module.exports)?;

        let (mut constructors, mut destructors) = (Vec::new(), Vec::new());
        for ((image, mut block), starts) in images.iter().zip(blocks).zip(starts) {
            let mut bind = |import: Import<'_>| self.bind(import, module, handle, settings);
            let linked = image.link(starts, block.segments(), &mut bind)?;
            constructors.extend(routines(&image.module().constructors, image, starts, &linked));
            destructors.extend(routines(&image.module().destructors, image, starts, &linked));
            module.parts.push(publish(id, image, block.seal().map_err(no_memory)?, settings)?);
        }
        module.needs.retain(|&needed| needed != id);
        module.needs.sort_unstable();
        module.needs.dedup();
        let in_order = |mut routines: Vec<Routine>| {
            routines.sort_by_key(|routine| routine.priority);
            routines.into_iter().map(|routine| routine.address)
        };
        module.at_exit.destructors = in_order(destructors).rev().collect();
        Ok(in_order(constructors).collect())
    }

    fn bind(&self, import: Import<'_>, module: &mut Module, handle: Option<u64>, settings: &Settings) -> Option<u64> {
        if let Some(Definition { address, owner }) = self.names.get(import.name) {
            if let Owner::Module { module: needed, .. } = owner {
                module.needs.push(needed);
            }
            return Some(address);
        }
        if import.name == MODULE_HANDLE {
            module.at_exit.handle = handle;
            return handle;
        }
        (settings.searches_process || import.is_run_time_function).then(|| process::address_of(import.name))?
    }

    /// The first half of freeing a module: no later one can come to need it.
    pub(crate) fn withdraw(&mut self, id: ModuleId) -> Result<AtExit, Error> {
        let Some(module) = self.modules.get_mut(&id).filter(|module| !module.is_withdrawn) else {
            return Err(Error::input("the module is freed already, or belongs to another JIT"));
        };
        if module.users != 0 {
            let users = module.users;
            return Err(Error::input(format!("the module cannot be freed while later ones refer to it: {users} do")));
        }
        module.is_withdrawn = true;
        self.names.remove(&module.exports.names);
        Ok(std::mem::take(&mut module.at_exit))
    }

    /// The second half, once its destructors have run.
    pub(crate) fn release(&mut self, id: ModuleId) {
        let module = self.modules.remove(&id).expect("only the thread that withdrew it releases it");
        for redefinition in &module.exports.redefinitions {
            self.entries.forget(redefinition.entry, redefinition.body);
        }
        for part in module.parts.iter().filter(|part| part.map.has_functions()) {
            self.map_for_start.remove(&part.map.start());
            self.safepoints.remove(part.map.start());
        }
        for needed in &module.needs {
            self.modules.get_mut(needed).expect("it had a user").users -= 1;
        }
    }
}

/// Those of `initialisers` that run. One that belongs to a variable which another module defined first has run there.
fn routines(
    initialisers: &[Initialiser],
    image: &Image<'_>,
    starts: [u64; 3],
    linked: &Linked,
) -> impl Iterator<Item = Routine> {
    let is_own =
        move |symbol| image.place_of(symbol).is_some_and(|own| own.address(starts) == linked.address_of(symbol));
    let running = initialisers.iter().filter(move |initialiser| initialiser.associated.is_none_or(is_own));
    running
        .map(|initialiser| Routine { priority: initialiser.priority, address: linked.address_of(initialiser.function) })
}

/// Tells the unwinder, and the tools that the settings name, of an image that is ready to run.
fn publish(id: ModuleId, image: &Image<'_>, memory: Sealed, settings: &Settings) -> Result<Part, Error> {
    let map = Arc::new(CodeMap::new(id, image, memory.starts()[Segment::Code as usize]));
    perf::record(&settings.perf, &map, image.platform().machine, memory.code())?;
    Ok(Part {
        #[cfg(feature = "gdb")]
        _debugger: match settings.tells_gdb {
            true => Some(gdb::Registration::new(image.debug_object(memory.starts(), memory.code())?)),
            false => None,
        },
        _unwinder: unwind::Registration::of(image, &memory),
        map,
        _memory: memory,
    })
}
