//! The public face: it compiles without a lock, and changes what is loaded under one.

use std::fmt;
use std::sync::{Arc, Mutex, OnceLock, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

use mir_core::{DebugUnit, Error, Module};
use mir_driver::{Batch, Compiled, Compiler, Input, Level, Targets};
use mir_target::Architecture;
use mir_target::emit::Platform;

use crate::loaded::{AtExit, Loaded, ModuleId};
use crate::location::Location;
use crate::roots::{Frame, Safepoint};
use crate::settings::Settings;
use crate::system::{backtrace, process};

const LEVELS: [Level; 4] = [Level::Quick, Level::Optimised, Level::Small, Level::Full];

/// Compiles modules into this process, and links them by name. Any thread may use it, also from code that it compiled.
///
/// Dropping it frees every module.
pub struct Jit {
    settings: Settings,
    host: Architecture,
    /// For each of [`LEVELS`], made when it is first needed.
    compilers: [OnceLock<Compiler>; LEVELS.len()],
    loaded: Arc<RwLock<Loaded>>,
}

impl fmt::Debug for Jit {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Jit").field("settings", &self.settings).finish_non_exhaustive()
    }
}

impl Jit {
    /// A JIT with nothing in it. It fails if mirc has no target for this machine, or the options name an unknown
    /// processor.
    pub fn new(settings: Settings) -> Result<Self, Error> {
        let targets = Targets::default();
        let host = *targets.architecture(Targets::host_triple())?;
        targets.check_names(Targets::host_triple(), &settings.options)?;
        Ok(Self { settings, host, compilers: Default::default(), loaded: Arc::default() })
    }

    /// Gives modules that are added later a function or a variable of the host, under `name`.
    pub fn define_host_symbol(&self, name: &str, address: *const u8) -> Result<(), Error> {
        self.write().names.define_for_host(name, address.expose_provenance() as u64)
    }

    /// Lets modules define the function `name` any number of times, and returns the address that it has for ever.
    ///
    /// Every call goes to the definition that was added last. A call that has begun goes on in its old one. The
    /// function is never inlined. Modules may name it before it has a definition, but a call then aborts the process.
    pub fn allow_redefinition(&self, name: &str) -> Result<*const u8, Error> {
        let address = self.write().add_entry(name, || self.platform())?;
        Ok(pointer(address))
    }

    /// Compiles a module at the level of the settings and [loads](Self::load) it.
    pub fn add(&self, input: impl Into<Input>) -> Result<ModuleId, Error> {
        self.add_at(self.settings.options.level, input)
    }

    /// Compiles a module at `level` and [loads](Self::load) it.
    pub fn add_at(&self, level: Level, input: impl Into<Input>) -> Result<ModuleId, Error> {
        self.load(&[self.compile(level, input)?])
    }

    /// Compiles several modules at once at the level of the settings, and [loads](Self::load) them as one, so that they
    /// can use each other.
    pub fn add_all(&self, inputs: impl IntoIterator<Item = impl Into<Input>>) -> Result<ModuleId, Error> {
        self.load(&self.compile_all(self.settings.options.level, inputs)?)
    }

    /// Compiles a module for [`Self::load`]. The result also has the warnings.
    pub fn compile(&self, level: Level, input: impl Into<Input>) -> Result<Compiled, Error> {
        self.compiler(level).compile(input)
    }

    /// Compiles several modules at once. Of several faulty ones, the first is reported.
    pub fn compile_all(
        &self,
        level: Level,
        inputs: impl IntoIterator<Item = impl Into<Input>>,
    ) -> Result<Vec<Compiled>, Error> {
        let items = inputs.into_iter().map(|input| Mutex::new(Item { input: Some(input.into()), outcome: None }));
        let batch = Items(items.collect());
        self.compiler(level).compile_batch(&batch);
        let outcomes = batch.0.into_iter().filter_map(|item| item.into_inner().ok()?.outcome);
        let numbered = |(index, outcome): (usize, Result<_, Error>)| {
            outcome.map_err(|error| error.within(format_args!("in input {index}")))
        };
        outcomes.enumerate().map(numbered).collect()
    }

    /// Links `parts` with each other and with all that the JIT has, and makes them executable. They count as one module
    /// from then on. If it fails, nothing has changed.
    ///
    /// It runs none of their code, and so refuses a module that has constructors or destructors.
    pub fn load(&self, parts: &[Compiled]) -> Result<ModuleId, Error> {
        if parts.iter().map(Compiled::module).any(|part| !part.constructors.is_empty() || !part.destructors.is_empty())
        {
            return Err(Error::input("a module with constructors or destructors needs `Jit::load_and_initialise`"));
        }
        Ok(self.link(parts)?.0)
    }

    /// As [`Self::load`], and then runs the constructors. The destructors run when the module is freed.
    ///
    /// # Safety
    /// The constructors must be safe to call now, and the destructors then.
    #[allow(unsafe_code)]
    pub unsafe fn load_and_initialise(&self, parts: &[Compiled]) -> Result<ModuleId, Error> {
        let (module, constructors) = self.link(parts)?;
        // SAFETY: they are linked and executable, and the caller vouches for what they do.
        constructors.into_iter().for_each(|constructor| unsafe { process::call(constructor) });
        Ok(module)
    }

    fn link(&self, parts: &[Compiled]) -> Result<(ModuleId, Vec<u64>), Error> {
        parts.iter().try_for_each(|part| check_target(&self.host, part.module()))?;
        let images = parts.iter().map(Compiled::image).collect::<Result<Vec<_>, _>>()?;
        self.write().load(&images, &self.settings)
    }

    /// Forgets the names of `module`, runs its destructors and gives its memory back. From then on no thread may be in
    /// its code or use its data. It fails while a later module refers to it, other than through a function that
    /// [can be redefined](Self::allow_redefinition).
    #[allow(unsafe_code)]
    pub fn free(&self, module: ModuleId) -> Result<(), Error> {
        // A destructor may call back into the JIT, so no lock is held while it runs.
        let AtExit { destructors, handle } = self.write().withdraw(module)?;
        // SAFETY: the module is still loaded. It has destructors only if the caller of `load_and_initialise` vouched
        // for them, and handlers only if code that was called through `unsafe` registered them.
        unsafe {
            handle.into_iter().for_each(|handle| process::run_exit_handlers(handle));
            destructors.into_iter().for_each(|destructor| process::call(destructor));
        }
        self.write().release(module);
        Ok(())
    }

    /// The address of the function or variable `name`, unless it is local to its module. It is valid until that module
    /// is freed.
    pub fn address_of(&self, name: &str) -> Option<*const u8> {
        self.read().names.get(name).map(|definition| pointer(definition.address))
    }

    /// [`Self::address_of`] as a function pointer of type `F`.
    ///
    /// # Safety
    /// `F` is an `extern "C"` function pointer with the function's signature, or `extern "C-unwind"` if a panic may
    /// cross it. Every call must be one that the code is safe for, and must end before its module is freed.
    #[allow(unsafe_code)]
    pub unsafe fn function<F: Copy>(&self, name: &str) -> Option<F> {
        const { assert!(size_of::<F>() == size_of::<*const u8>(), "`F` must be a function pointer") };
        let address = self.address_of(name).filter(|address| !address.is_null())?;
        // SAFETY: the sizes are equal, the address is not null, and the caller vouches for the type.
        Some(unsafe { std::mem::transmute_copy(&address) })
    }

    /// The function that holds the byte at `address`. For a return address, ask for the byte before it.
    ///
    /// It allocates nothing and takes only a lock that no thread holds while it runs compiled code. So the handler of
    /// a fault in such code may call it.
    pub fn locate(&self, address: *const u8) -> Option<Location> {
        self.read().locate(address.addr() as u64)
    }

    /// The stack map of the safepoint whose call returns to `return_address`. It allocates nothing.
    pub fn stack_map(&self, return_address: *const u8) -> Option<Safepoint> {
        self.read().safepoints.find(return_address.addr() as u64)
    }

    /// The frames of the running thread that wait at a safepoint of this JIT, from the newest on. A host function that
    /// compiled code has called asks for them to find its roots.
    ///
    /// It follows unwind tables, so frames of the host and plain compiled ones may lie in between.
    pub fn walk_stack(&self) -> Vec<Frame> {
        let (loaded, mut frames) = (self.read(), Vec::new());
        backtrace::walk(&mut |activation| {
            let map = loaded.safepoints.find(activation.return_address() as u64);
            frames.extend(map.map(|map| Frame::new(map, activation)));
        });
        frames
    }

    fn compiler(&self, level: Level) -> &Compiler {
        let place = LEVELS.iter().position(|&known| known == level).expect("every level is listed");
        self.compilers[place].get_or_init(|| {
            let mut options = self.settings.options.clone();
            options.level = level;
            let (host, loaded) = (self.host, self.loaded.clone());
            let compiler = Compiler::new(options).with_module_edit(move |module| {
                check_target(&host, module)?;
                loaded.read().unwrap_or_else(PoisonError::into_inner).names.set_linkage(module);
                keep_lines(module);
                Ok(())
            });
            match self.settings.threads {
                Some(threads) => compiler.with_threads(threads),
                None => compiler,
            }
        })
    }

    fn platform(&self) -> Result<Platform, Error> {
        let encoder = (self.host.configure)("", "")?.encoder;
        Ok(*encoder.expect("each built-in target has an encoder").platform())
    }

    // No user's code runs under the lock, so a panic there is a fault of the JIT, and is not made worse by another.
    fn read(&self) -> RwLockReadGuard<'_, Loaded> {
        self.loaded.read().unwrap_or_else(PoisonError::into_inner)
    }

    fn write(&self) -> RwLockWriteGuard<'_, Loaded> {
        self.loaded.write().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Jit {
    fn drop(&mut self) {
        // A module refers only to earlier ones, so each is free to go when its turn comes.
        let modules = self.read().modules();
        modules.into_iter().rev().for_each(|module| _ = self.free(module));
    }
}

fn pointer(address: u64) -> *const u8 {
    std::ptr::with_exposed_provenance(address as usize)
}

fn check_target(host: &Architecture, module: &Module) -> Result<(), Error> {
    if module.triple != Targets::host_triple() && !(host.serves)(&module.triple) {
        return Err(Error::input(format!("the module is for `{}`, and this machine is {}", module.triple, host.name)));
    }
    Ok(())
}

/// Source lines reach the code only in a module that has a debug unit.
fn keep_lines(module: &mut Module) {
    if let (None, Some(file)) = (&module.debug_unit, module.files.keys().next()) {
        module.debug_unit = Some(DebugUnit::new(file, "mir-jit", DebugUnit::C));
    }
}

struct Item {
    input: Option<Input>,
    outcome: Option<Result<Compiled, Error>>,
}

struct Items(Vec<Mutex<Item>>);

impl Batch for Items {
    fn count(&self) -> usize {
        self.0.len()
    }

    fn read(&self, index: usize) -> Option<Input> {
        self.0[index].lock().expect("nothing panics under this lock").input.take()
    }

    fn finish(&self, index: usize, _: &[u8], outcome: Result<Compiled, Error>) {
        self.0[index].lock().expect("nothing panics under this lock").outcome = Some(outcome);
    }
}
