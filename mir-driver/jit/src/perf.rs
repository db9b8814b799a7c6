//! The two files from which Linux's `perf` learns of code that is in no object.
//!
//! A map has a line `START SIZE NAME` for each function. A dump has a header and then records, as the kernel's
//! `tools/perf/Documentation/jitdump-specification.txt` defines them. Each function has a record with its code, after
//! one with its lines.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, PoisonError};

use mir_core::Error;

use crate::location::{CodeMap, FunctionMap};
use crate::settings::Perf;
use crate::system::process;

const MAGIC: u32 = 0x4a69_5444;
const VERSION: u32 = 1;
const HEADER_BYTES: u32 = 40;
const RECORD_HEADER_BYTES: usize = 16;
const CODE_LOAD: u32 = 0;
const CODE_DEBUG_INFO: u32 = 2;

/// A file belongs to the process, so all JITs share it.
static FILE_FOR_PATH: Mutex<BTreeMap<PathBuf, File>> = Mutex::new(BTreeMap::new());

/// Writes what `perf` asks for of the functions of `map`, whose segment holds `code`. `machine` is ELF's number.
pub(crate) fn record(perf: &Perf, map: &CodeMap, machine: u16, code: &[u8]) -> Result<(), Error> {
    match perf {
        Perf::Off => Ok(()),
        Perf::Map => {
            let line = |FunctionMap { name, code, .. }: &FunctionMap| {
                format!("{:x} {:x} {}\n", code.start, code.end - code.start, name.replace(['\n', '\r'], " "))
            };
            let lines: String = map.functions.iter().map(line).collect();
            append(Path::new(&format!("/tmp/perf-{}.map", std::process::id())), lines.as_bytes(), |_| Ok(()))
        }
        Perf::Dump(folder) => {
            let mut records = Vec::new();
            for function in &map.functions {
                push_lines(&mut records, map, function);
                let bytes = (function.code.start - map.start()) as usize..(function.code.end - map.start()) as usize;
                push_code(&mut records, function, &code[bytes]);
            }
            let path = folder.join(format!("jit-{}.dump", std::process::id()));
            append(&path, &records, |file| start_dump(file, machine))
        }
    }
}

/// `start` is called if this process has not written the file before.
fn append(path: &Path, bytes: &[u8], start: impl FnOnce(&mut File) -> io::Result<()>) -> Result<(), Error> {
    let write = || {
        let mut files = FILE_FOR_PATH.lock().unwrap_or_else(PoisonError::into_inner);
        let file = match files.entry(path.into()) {
            Entry::Occupied(open) => open.into_mut(),
            Entry::Vacant(vacant) => {
                // Anyone can guess the name, and make it a link to another file. So the file is always a new one.
                _ = std::fs::remove_file(path);
                let mut file = File::options().read(true).write(true).create_new(true).mode(0o600).open(path)?;
                start(&mut file)?;
                vacant.insert(file)
            }
        };
        file.write_all(bytes)
    };
    write().map_err(|error: io::Error| Error::input(format!("cannot write `{}`: {error}", path.display())))
}

fn start_dump(file: &mut File, machine: u16) -> io::Result<()> {
    let (padding, flags) = (0, 0);
    let words = [MAGIC, VERSION, HEADER_BYTES, machine.into(), padding, std::process::id()].map(u32::to_ne_bytes);
    let long_words = [process::monotonic_nanoseconds(), flags].map(u64::to_ne_bytes);
    file.write_all(&[words.as_flattened(), long_words.as_flattened()].concat())?;
    process::show_to_perf(file)
}

fn push_record(out: &mut Vec<u8>, kind: u32, parts: &[&[u8]]) {
    let bytes = RECORD_HEADER_BYTES + parts.iter().map(|part| part.len()).sum::<usize>();
    out.extend([kind, bytes as u32].map(u32::to_ne_bytes).as_flattened());
    out.extend(process::monotonic_nanoseconds().to_ne_bytes());
    parts.iter().for_each(|part| out.extend_from_slice(part));
}

fn push_code(out: &mut Vec<u8>, function: &FunctionMap, code: &[u8]) {
    static COUNT: AtomicU64 = AtomicU64::new(0);
    let (start, number) = (function.code.start, COUNT.fetch_add(1, Ordering::Relaxed));
    let ids = [std::process::id(), process::thread_id()].map(u32::to_ne_bytes);
    let place = [start, start, code.len() as u64, number].map(u64::to_ne_bytes);
    push_record(out, CODE_LOAD, &[ids.as_flattened(), place.as_flattened(), function.name.as_bytes(), b"\0", code]);
}

fn push_lines(out: &mut Vec<u8>, map: &CodeMap, function: &FunctionMap) {
    let start = function.code.start;
    let rows = function.rows.iter().filter_map(|row| Some((start + u64::from(row.offset), map.position_of(row)?)));
    let mut rows: Vec<_> = rows.collect();
    // The table that `perf` makes ends at its last row, so one more marks the end of the code.
    let Some(&(_, last)) = rows.last() else { return };
    rows.push((function.code.end, last));
    let mut entries = Vec::new();
    for (address, position) in &rows {
        let discriminator = 0;
        entries.extend(address.to_ne_bytes());
        entries.extend([position.line, discriminator].map(u32::to_ne_bytes).as_flattened());
        let path = Path::new(&position.file.directory).join(&position.file.name);
        entries.extend(path.as_os_str().as_encoded_bytes());
        entries.push(0);
    }
    let summary = [start, rows.len() as u64].map(u64::to_ne_bytes);
    push_record(out, CODE_DEBUG_INFO, &[summary.as_flattened(), &entries]);
}
