//! Writes a file so that a failure, or a slip of its name, loses nothing.

use crate::Error;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use wavetally_formats::import::is_profile;

/// The unfinished outputs of this process.
static TEMPORARIES: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

fn temporaries() -> MutexGuard<'static, Vec<PathBuf>> {
    TEMPORARIES.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Lists a file or folder as unfinished for as long as it lives.
pub(crate) struct Temporary(PathBuf);

impl Temporary {
    pub fn new(path: &Path) -> Self {
        temporaries().push(path.into());
        Self(path.into())
    }
}

impl Drop for Temporary {
    fn drop(&mut self) {
        temporaries().retain(|path| *path != self.0);
    }
}

/// Removes every unfinished output. A program calls it just before it dies of a signal.
pub fn remove_unfinished() {
    for path in temporaries().drain(..) {
        if fs::remove_file(&path).is_err() {
            remove_folder(&path);
        }
    }
}

/// Removes a temporary folder, though other threads or processes may still be adding to it.
pub(crate) fn remove_folder(folder: &Path) {
    // Under another name, they cannot find it. Only a call that has already begun may still succeed.
    let moved = folder.with_added_extension("removed");
    let folder = if fs::rename(folder, &moved).is_ok() { &moved } else { folder };
    let _ = (0..8).find(|_| fs::remove_dir_all(folder).is_ok() || !folder.exists());
}

/// Fails if `path` is a profile, which can be had again only by running its program.
pub fn refuse_to_replace_profile(path: &Path) -> Result<(), Error> {
    if is_profile(path) { Err(Error::OutputIsProfile(path.into())) } else { Ok(()) }
}

/// Fails if `path` is one of `inputs`, under any name.
pub fn refuse_to_replace(
    path: &Path,
    inputs: impl IntoIterator<Item = impl AsRef<Path>>,
) -> Result<(), Error> {
    let Ok(target) = path.canonicalize() else { return Ok(()) };
    if inputs.into_iter().any(|input| input.as_ref().canonicalize().is_ok_and(|it| it == target)) {
        return Err(Error::OutputIsInput(path.into()));
    }
    Ok(())
}

/// Runs `write`. The file is replaced only if that succeeds, and never if it is among `inputs`.
pub fn replace_file<T, E: From<Error>>(
    path: &Path,
    inputs: impl IntoIterator<Item = impl AsRef<Path>>,
    write: impl FnOnce(&mut File) -> Result<T, E>,
) -> Result<T, E> {
    let unwritable = |error| Error::Write(path.into(), error);
    let existing = fs::metadata(path).ok();
    // A device or a pipe holds nothing that could be lost.
    if existing.as_ref().is_some_and(|existing| !existing.is_file()) {
        return write(&mut File::create(path).map_err(unwritable)?);
    }
    let target = path.canonicalize().or_else(|_| std::path::absolute(path)).map_err(unwritable)?;
    refuse_to_replace(path, inputs)?;
    let folder = target.parent().unwrap_or(&target);
    let mut _removed_on_interrupt = None;
    let temporary = tempfile::Builder::new().make_in(folder, |path| {
        _removed_on_interrupt = Some(Temporary::new(path));
        File::create_new(path)
    });
    let mut temporary = temporary.map_err(unwritable)?;
    if let Some(existing) = existing {
        temporary.as_file().set_permissions(existing.permissions()).map_err(unwritable)?;
    }
    let result = write(temporary.as_file_mut())?;
    temporary.persist(target).map_err(|failed| unwritable(failed.error))?;
    Ok(result)
}
