//! What happens on a find: a crash, or with `FINDS` set a file in that folder, so that one fault does not hide others.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::panic::{AssertUnwindSafe, catch_unwind, set_hook};
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, Mutex};
use std::{env, fs};

use libfuzzer_sys::Corpus;
use mir_core::Error;

static LAST_PANIC_SITE: Mutex<Option<String>> = Mutex::new(None);

static FOLDER: LazyLock<Option<PathBuf>> = LazyLock::new(|| {
    let folder = PathBuf::from(env::var_os("FINDS")?);
    fs::create_dir_all(&folder).expect("the folder for finds can be made");
    // This replaces libFuzzer's hook, which aborts.
    set_hook(Box::new(|panic| *LAST_PANIC_SITE.lock().unwrap() = panic.location().map(ToString::to_string)));
    Some(folder)
});

/// What tells one kind of internal error from another: the letters of its pass and of its last clause.
fn kind_of(message: &str) -> String {
    let line = message.lines().next().unwrap_or_default();
    let pass = line.split(", pass ").nth(1).and_then(|rest| rest.split(':').next()).unwrap_or_default();
    let words = line.rsplit(": ").next().unwrap_or_default().split(' ');
    words.filter(|word| word.bytes().all(|byte| byte.is_ascii_lowercase())).chain([pass]).collect()
}

/// Runs `test` on `text`. Only accepted inputs join the corpus, so that every mutant is one step from a valid file.
pub fn watch(text: &[u8], test: impl FnOnce(&[u8]) -> Result<(), Error>) -> Corpus {
    let folder = FOLDER.as_deref();
    match catch_unwind(AssertUnwindSafe(|| test(text))).unwrap_or_else(|payload| Err(Error::of_panic(&*payload))) {
        Ok(()) => return Corpus::Keep,
        Err(error) if crate::is_fault(&error) => record(folder.unwrap_or_else(|| panic!("{error}")), text, &error),
        Err(_) => {}
    }
    Corpus::Reject
}

/// Keeps the shortest input for each kind of fault, with the message beside it.
fn record(folder: &Path, text: &[u8], error: &Error) {
    let site = LAST_PANIC_SITE.lock().unwrap().take();
    let mut hasher = DefaultHasher::new();
    site.clone().unwrap_or_else(|| kind_of(&error.to_string())).hash(&mut hasher);
    let path = folder.join(format!("{:08x}", hasher.finish() as u32));
    if fs::metadata(&path).ok().is_none_or(|known| known.len() > text.len() as u64) {
        fs::write(&path, text).expect("the find can be written");
        let report = format!("{} {error}\n", site.unwrap_or_default());
        fs::write(path.with_extension("txt"), report).expect("the find can be written");
    }
}
