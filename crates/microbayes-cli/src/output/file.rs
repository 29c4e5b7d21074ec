//! Output files, which appear whole or not at all, and never in place of an input or of a file
//! of another kind.

use std::fs::{self, File, TryLockError};
use std::io::{self, BufWriter, Read, Seek, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use same_file::Handle;

/// How each kind of output starts: a snapshot, a plot, a page and a table of rows.
const SIGNATURES: [&[u8; 4]; 4] = [b"uBay", b"<svg", b"<!DO", b"row,"];

const OTHER_KIND: &str = "it is a file of another kind. Choose another name, or remove it";

/// Prints a result, and only then saves the `state`, so that a run that fails can be repeated
/// without counting its rows twice. A reader that has had enough is no failure.
pub(crate) fn print_then_save(
    print: impl FnOnce() -> Result<()>,
    file: Option<OutputFile>,
    state: impl FnOnce() -> Result<Vec<u8>>,
) -> Result<()> {
    let draft = file.map(|mut file| {
        file.write_all(&state()?)?;
        file.flush()?;
        anyhow::Ok(file)
    });
    let draft = draft.transpose()?;
    match print() {
        Err(error) if !super::is_closed_pipe(&error) => Err(error),
        _ => draft.map_or(Ok(()), OutputFile::commit),
    }
}

/// Opens a command's output files. Do so before the work, so that a bad path fails at once.
pub(crate) struct Outputs {
    inputs: Vec<PathBuf>,
    taken: Vec<PathBuf>,
}

impl Outputs {
    /// The outputs of a command that reads these files; `-` is standard input.
    pub(crate) fn beside(inputs: &[impl AsRef<Path>]) -> Self {
        let mut outputs = Self { inputs: Vec::new(), taken: Vec::new() };
        outputs.guard(inputs);
        outputs
    }

    /// Adds inputs that later outputs must not replace.
    pub(crate) fn guard(&mut self, inputs: &[impl AsRef<Path>]) {
        self.inputs.extend(inputs.iter().map(|path| path.as_ref().to_owned()));
    }

    /// Starts a file that will replace `path`.
    pub(crate) fn create(&mut self, path: &Path) -> Result<OutputFile> {
        let name = path.display().to_string();
        ensure!(name != "-", "standard output carries the result: give the output a file name");
        ensure!(!path.is_dir(), "{name} is a folder: give the output a file name");
        let is_input = path.is_file() && self.inputs.iter().any(|input| is_same(input, path));
        ensure!(!is_input, "{name} is an input, and will not be overwritten: choose another name");
        let takes_result = path.is_file() && is_open_as(Handle::stdout(), path);
        ensure!(!takes_result, "{name} is where standard output goes: choose another name");
        let mut file = OutputFile::start(path).with_context(|| format!("cannot write {name}"))?;
        if let Target::Replace(target) = &file.target {
            ensure!(!self.taken.contains(target), "{name} is named for two outputs");
            self.taken.push(target.clone());
            file.old = claim(target).with_context(|| format!("cannot write {name}"))?;
        }
        Ok(file)
    }

    /// [`create`](Self::create), for a flag that may be absent.
    pub(crate) fn create_if(&mut self, path: Option<&Path>) -> Result<Option<OutputFile>> {
        path.map(|path| self.create(path)).transpose()
    }
}

fn is_same(input: &Path, output: &Path) -> bool {
    if input == Path::new("-") {
        is_open_as(Handle::stdin(), output)
    } else {
        // Opening a named pipe to compare it would wait for its writer.
        input.is_file() && same_file::is_same_file(input, output).unwrap_or(false)
    }
}

fn is_open_as(stream: io::Result<Handle>, path: &Path) -> bool {
    stream.is_ok_and(|stream| Handle::from_path(path).is_ok_and(|file| file == stream))
}

/// Locks the file that is to be replaced, if there is one, and checks that it is an output.
fn claim(path: &Path) -> io::Result<Option<Handle>> {
    let Ok(old) = Handle::from_path(path) else { return Ok(None) };
    if signature(old.as_file())?.is_some_and(|start| !SIGNATURES.iter().any(|it| **it == *start)) {
        return Err(io::Error::other(OTHER_KIND));
    }
    // A lock on Windows would keep this very run from reading the file.
    if !cfg!(unix) {
        return Ok(None);
    }
    // The other run may also have replaced the file, and gone, since it was opened here.
    let is_locked = matches!(old.as_file().try_lock(), Err(TryLockError::WouldBlock));
    if is_locked || Handle::from_path(path)? != old {
        return Err(io::Error::other("another run is writing it. Try again when that has ended"));
    }
    Ok(Some(old))
}

/// The first bytes of a file, unless it is empty.
fn signature(mut file: &File) -> io::Result<Option<Vec<u8>>> {
    let mut start = Vec::new();
    file.take(SIGNATURES[0].len() as u64).read_to_end(&mut start)?;
    file.rewind()?;
    Ok(Some(start).filter(|start| !start.is_empty()))
}

enum Target {
    /// An ordinary file, with links resolved.
    Replace(PathBuf),
    /// A device or a pipe, which is written to and not replaced.
    Stream(PathBuf),
}

/// A file in the making. Until it is committed its path is untouched, and nothing is left behind.
pub(crate) struct OutputFile {
    name: String,
    target: Target,
    draft: BufWriter<File>,
    /// The file that it will replace, which stays locked until then.
    old: Option<Handle>,
}

impl OutputFile {
    fn start(path: &Path) -> io::Result<Self> {
        let (target, draft) = match fs::metadata(path) {
            Ok(existing) if !existing.is_file() => {
                (Target::Stream(path.to_owned()), tempfile::tempfile()?)
            }
            Ok(existing) if existing.permissions().readonly() => {
                return Err(io::Error::other("it is read-only"));
            }
            _ => {
                let target = resolve(path)?;
                let draft = tempfile::tempfile_in(folder_of(&target))?;
                (Target::Replace(target), draft)
            }
        };
        Ok(Self {
            name: path.display().to_string(),
            target,
            draft: BufWriter::new(draft),
            old: None,
        })
    }

    /// Puts what was written in place, in one step.
    pub(crate) fn commit(self) -> Result<()> {
        let Self { name, target, draft, old: _lock } = self;
        let publish = || -> io::Result<()> {
            let mut draft = draft.into_inner()?;
            draft.rewind()?;
            match target {
                Target::Stream(path) => io::copy(&mut draft, &mut File::create(path)?).map(drop),
                Target::Replace(path) => replace(&path, &mut draft),
            }
        };
        publish().with_context(|| format!("cannot write {name}"))
    }

    /// Writes `contents` and commits.
    pub(crate) fn replace_with(mut self, contents: &[u8]) -> Result<()> {
        self.write_all(contents)?;
        self.commit()
    }
}

impl Write for OutputFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let named =
            |cause: io::Error| io::Error::new(cause.kind(), format!("{}: {cause}", self.name));
        self.draft.write(bytes).map_err(named)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.draft.flush()
    }
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// The one name of a file that may not exist yet.
fn resolve(path: &Path) -> io::Result<PathBuf> {
    path.canonicalize().or_else(|missing| {
        Ok(folder_of(path).canonicalize()?.join(path.file_name().ok_or(missing)?))
    })
}

fn replace(path: &Path, contents: &mut File) -> io::Result<()> {
    if let Ok(old) = File::open(path)
        && let Some(start) = signature(&old)?
        && signature(contents)? != Some(start)
    {
        return Err(io::Error::other(OTHER_KIND));
    }
    // `File::create_new` gives the user's usual permissions, where a temporary file is private.
    let mut file =
        tempfile::Builder::new().make_in(folder_of(path), |name| File::create_new(name))?;
    if let Ok(old) = fs::metadata(path) {
        file.as_file().set_permissions(old.permissions())?;
    }
    io::copy(contents, file.as_file_mut())?;
    file.as_file().sync_all()?;
    file.persist(path)?;
    // The new name outlives a power cut only once its folder is on the disk. The file is in place
    // either way, and some systems cannot open a folder, so this is no reason to fail.
    let _ = File::open(folder_of(path)).and_then(|folder| folder.sync_all());
    Ok(())
}
