//! Reads and verifies the `.ll` and `.bc` files that are named, and prints what is wrong with each.

use std::process::ExitCode;

fn main() -> std::io::Result<ExitCode> {
    let mut status = ExitCode::SUCCESS;
    for path in std::env::args().skip(1) {
        let text = std::fs::read(&path)?;
        if let Err(error) = mir_llvm::read(&text).and_then(|program| program.verify()) {
            let line = text[..error.offset().unwrap_or(0)].split(|&byte| byte == b'\n').count();
            println!("{path}:{line}: {:?}: {error}", error.kind());
            status = ExitCode::FAILURE;
        }
    }
    Ok(status)
}
