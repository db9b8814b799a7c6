//! `cargo xtask package`: installs mirc as a user would, from the packaged crates and from git, and tries each.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::{Failure, Outcome, cargo, output_of, root, run, target_folder};

const VERSION: &str = env!("CARGO_PKG_VERSION");

pub(crate) fn package() -> Outcome {
    let (outside, built) = (tempfile::tempdir()?, target_folder()?.join("packaging"));
    let outside = outside.path();
    // Every package is built below, which is all that verifying would do.
    let words = ["package", "--locked", "--allow-dirty", "--no-verify", "--target-dir"];
    let published = published_crates()?;
    run(cargo().args(words).arg(&built).args(published.iter().map(|name| format!("--package={name}"))))?;

    let install = || {
        let mut command = cargo();
        command.current_dir(outside).args(["install", "--debug", "--force", "--root", ".", "--target-dir"]).arg(&built);
        command.env("CARGO_PROFILE_DEV_DEBUG", "false");
        command
    };
    let (mut from_packages, mut patches, mut libraries) = (install(), Vec::new(), Vec::new());
    for name in published {
        // Cargo dates every packaged file alike, so `-m` keeps an earlier build from passing for this one.
        let archive = built.join(format!("package/{name}-{VERSION}.crate"));
        run(Command::new("tar").current_dir(outside).arg("-xzmf").arg(archive))?;
        let folder = outside.join(format!("{name}-{VERSION}"));
        if name == "mir-cli" {
            from_packages.arg("--path").arg(folder);
        } else {
            patches.push(format!("--config=patch.crates-io.{name}.path={}", serde_json::json!(folder)));
            libraries.push(name);
        }
    }
    check_libraries(&outside.join("user"), &libraries, &patches, &built)?;
    from_packages.args(patches);
    let mut from_git = install();
    from_git.args(["--locked", "--git", &format!("file://{}", root().display()), "mir-cli"]);

    for (source, mut install) in [("the packages", from_packages), ("git", from_git)] {
        run(&mut install)?;
        compile_and_run(outside)?;
        println!("mirc, installed from {source}, compiled a program that runs.");
    }
    Ok(())
}

/// Checks a crate in `folder` that depends on all `libraries`. The command needs only some: not the JIT, for one.
fn check_libraries(folder: &Path, libraries: &[String], patches: &[String], built: &Path) -> Outcome {
    let header = "[package]\nname = \"user\"\nedition = \"2024\"\n[workspace]\n[dependencies]\n".to_owned();
    let manifest = libraries.iter().fold(header, |manifest, name| format!("{manifest}{name} = \"{VERSION}\"\n"));
    fs::create_dir_all(folder.join("src"))?;
    fs::write(folder.join("Cargo.toml"), manifest)?;
    fs::write(folder.join("src/lib.rs"), "")?;
    run(cargo().current_dir(folder).args(["check", "--target-dir"]).arg(built).args(patches))?;
    println!("All {} libraries compile from their packages.", libraries.len());
    Ok(())
}

fn published_crates() -> Outcome<Vec<String>> {
    let metadata = output_of(cargo().args(["metadata", "--no-deps", "--format-version=1"]))?;
    let metadata: serde_json::Value = serde_json::from_str(&metadata)?;
    let packages = metadata["packages"].as_array().into_iter().flatten();
    let published = packages.filter(|package| package["publish"].is_null());
    Ok(published.filter_map(|package| Some(package["name"].as_str()?.into())).collect())
}

fn compile_and_run(folder: &Path) -> Outcome {
    fs::copy(root().join("xtask/demo/primes.ll"), folder.join("primes.ll"))?;
    run(Command::new(folder.join("bin/mirc")).current_dir(folder).arg("primes.ll"))?;
    run(Command::new("cc").current_dir(folder).args(["primes.o", "-o", "primes"]))?;
    // The launchers must find the `mirc` beside them.
    output_of(Command::new(folder.join("bin/cargo-mirc")).args(["mirc", "--version"]))?;
    for launcher in ["bin/mirc-cc", "bin/mirc-cxx"] {
        output_of(Command::new(folder.join(launcher)).arg("--version"))?;
    }
    match output_of(&mut Command::new(folder.join("primes")))? {
        said if said.starts_with("78498 primes") => Ok(()),
        said => Err(Failure(format!("the program is wrong; it says: {said}"), 1)),
    }
}
