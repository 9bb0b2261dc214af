//! The cache folder, whose entries are each built once, by one process.

use std::fs::{self, DirBuilder, File, Permissions, TryLockError};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;
use std::{env, io};

use anyhow::{Context, Result, ensure};

/// Raise this when a recipe changes, so that older entries are built again.
const RECIPES: &str = "1";
const NOBODY: u32 = 65534;

#[allow(unsafe_code)]
fn own_id() -> u32 {
    // SAFETY: geteuid takes nothing and cannot fail.
    unsafe { libc::geteuid() }
}

/// The user and group to run servers as, if not the caller's: they refuse to run as root.
pub fn server_user() -> Option<u32> {
    (own_id() == 0).then_some(NOBODY)
}

pub fn env_path(name: &str) -> Option<PathBuf> {
    env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

fn location() -> Result<PathBuf> {
    if let Some(chosen) = env_path("ES_TEST_CACHE") {
        return Ok(chosen);
    }
    let caches = match server_user() {
        Some(_) => Some("/var/cache".into()),
        None => env_path("XDG_CACHE_HOME").or_else(|| Some(env::home_dir()?.join(".cache"))),
    };
    let caches = caches.context("there is no home folder: set ES_TEST_CACHE")?;
    Ok(caches.join("es7-testbed"))
}

/// A folder of the cache, made if need be.
pub fn folder(name: &str) -> Result<PathBuf> {
    let location = location()?;
    let open = || -> Result<PathBuf> {
        create_readable(&location)?;
        let root = location.canonicalize()?;
        check_trust(&root)?;
        create_readable(&root.join(name))?;
        Ok(root.join(name))
    };
    open().with_context(|| format!("cannot use {} as the cache; set ES_TEST_CACHE", location.display()))
}

/// Makes a folder that the servers' user can enter, whatever the umask.
pub fn create_readable(path: &Path) -> io::Result<()> {
    if !path.is_dir() {
        DirBuilder::new().recursive(true).mode(0o755).create(path)?;
        fs::set_permissions(path, Permissions::from_mode(0o755))?;
    }
    Ok(())
}

/// The cache holds code that tests run, so no other user may be able to change or replace it.
fn check_trust(root: &Path) -> Result<()> {
    for folder in root.ancestors() {
        let (found, shown) = (folder.metadata()?, folder.display());
        ensure!([0, own_id()].contains(&found.uid()), "{shown} belongs to another user");
        // By convention, a group with the user's own id has no other member.
        let others = if found.gid() == own_id() { 0o002 } else { 0o022 };
        let sticky_parent = folder != root && found.mode() & 0o1000 != 0;
        ensure!(found.mode() & others == 0 || sticky_parent, "other users can write to {shown}");
        ensure!(
            server_user().is_none() || found.mode() & 0o001 != 0,
            "servers run as `nobody`, who cannot enter {shown}"
        );
    }
    Ok(())
}

/// Opens a file to take a lock on.
pub fn lock_file(name: &str) -> Result<File> {
    let path = folder("locks")?.join(name);
    Ok(File::options().read(true).append(true).create(true).open(path)?)
}

/// An entry being built.
pub struct Entry {
    pub path: PathBuf,
    lock: File,
}

impl Entry {
    /// Runs a program to its end; a failure carries the end of its output.
    pub fn run(&self, command: &mut Command) -> Result<()> {
        let program = command.get_program().display().to_string();
        // The program shares the lock, so the next builder waits for it even if we are killed.
        let output = command.stdin(self.lock.try_clone()?).output();
        let output = output.with_context(|| format!("cannot run {program}"))?;
        let said = tail(&[output.stdout, output.stderr].concat());
        ensure!(output.status.success(), "{program} failed ({}):\n{said}", output.status);
        Ok(())
    }
}

/// The last lines of a program's output.
pub fn tail(output: &[u8]) -> String {
    let text = String::from_utf8_lossy(output);
    let lines: Vec<_> = text.lines().filter(|line| !line.starts_with("\tat ")).collect();
    lines[lines.len().saturating_sub(30)..].join("\n")
}

/// The folder of an entry, which `build` fills unless an earlier call finished doing so.
pub fn entry(name: &str, build: impl FnOnce(&Entry) -> Result<()>) -> Result<PathBuf> {
    let path = folder("entries")?.join(name);
    // Conda's folders cannot be moved, so a mark tells a whole entry from an interrupted one.
    let mark = path.join(".complete");
    let is_complete = || fs::read_to_string(&mark).is_ok_and(|recipes| recipes == RECIPES);
    if is_complete() {
        return Ok(path);
    }
    let lock = lock_file(name)?;
    if let Err(TryLockError::WouldBlock) = lock.try_lock() {
        progress(&format!("waiting for {name}, which is being fetched"));
    }
    lock.lock()?;
    if is_complete() {
        return Ok(path);
    }
    progress(&format!("fetching {name} into {}", path.display()));
    let started = Instant::now();
    if path.exists() {
        fs::remove_dir_all(&path)?;
    }
    DirBuilder::new().mode(0o700).create(&path)?;
    let entry = Entry { path, lock };
    build(&entry).with_context(|| format!("cannot fetch {name}"))?;
    entry.run(Command::new("chmod").args(["-R", "a+rX,go-w"]).arg(&entry.path))?;
    fs::write(&mark, RECIPES)?;
    progress(&format!("fetched {name} in {:.0?}", started.elapsed()));
    Ok(entry.path)
}

fn progress(message: &str) {
    use io::Write;
    // The test harness would hold back `eprintln!` until the test ends.
    let _ = writeln!(io::stderr(), "testbed: {message}");
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering};

    use super::*;

    #[test]
    fn an_interrupted_entry_is_built_afresh_by_one_of_several_callers() {
        let name = format!("test-{}", crate::target::random_word());
        let interrupted = entry(&name, |entry| {
            fs::write(entry.path.join("half"), "")?;
            entry.run(&mut Command::new("false"))
        });
        assert!(interrupted.is_err());

        let builds = AtomicUsize::new(0);
        let build = |entry: &Entry| {
            builds.fetch_add(1, Ordering::Relaxed);
            Ok(fs::write(entry.path.join("whole"), "")?)
        };
        std::thread::scope(|scope| {
            for _ in 0..4 {
                scope.spawn(|| assert!(entry(&name, build).unwrap().join("whole").exists()));
            }
        });
        let path = entry(&name, build).unwrap();
        assert!(!path.join("half").exists());
        assert_eq!(builds.into_inner(), 1);
        fs::remove_dir_all(path).unwrap();
        fs::remove_file(folder("locks").unwrap().join(name)).unwrap();
    }
}
