//! Fetches CMSIS-DSP's C source from PyPI, and compiles the functions that the programs call.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result};

use crate::{Board, firmware, process, root, setup};

const FILES: [&str; 8] = [
    "MatrixFunctions/arm_mat_mult_f32",
    "MatrixFunctions/arm_mat_vec_mult_f32",
    "BasicMathFunctions/arm_dot_prod_f32",
    "BasicMathFunctions/arm_dot_prod_f64",
    "BasicMathFunctions/arm_scale_f32",
    "BasicMathFunctions/arm_scale_f64",
    "BasicMathFunctions/arm_add_f32",
    "BasicMathFunctions/arm_add_f64",
];

/// The object files for a Cortex-M0 or M4F, with the flags that the library's README advises.
pub(super) fn objects(board: Board, opt_level: &str) -> Result<Vec<PathBuf>> {
    let _lock = firmware::lock("cmsis-dsp")?;
    setup::arm_gcc()?;
    let source = source().context("cannot fetch CMSIS-DSP, which takes Python 3 with pip")?;
    let processor = if board.target == Board::CORTEX_M0.target {
        "-mcpu=cortex-m0 -mfloat-abi=soft"
    } else {
        "-mcpu=cortex-m4 -mfpu=fpv4-sp-d16 -mfloat-abi=hard"
    };
    let compile = |file: &str| {
        let object = source.join(format!("{file}-{board}.o").replace('/', "-"));
        let mut gcc = Command::new("arm-none-eabi-gcc");
        gcc.current_dir(&source).args(processor.split(' ')).arg(format!("-O{opt_level}"));
        gcc.args((opt_level != "s").then_some("-DARM_MATH_LOOPUNROLL"));
        // The definition frees it from CMSIS-Core, whose intrinsics only integer functions use.
        gcc.args(["-ffast-math", "-D__GNUC_PYTHON__", "-IInclude", "-IPrivateInclude", "-c"]);
        gcc.arg("-ffunction-sections").arg(format!("Source/{file}.c"));
        process::read(gcc.arg("-o").arg(&object)).map(|_| object)
    };
    FILES.into_iter().map(compile).collect()
}

/// The unpacked package. A copy of the requirement marks a finished one.
fn source() -> Result<PathBuf> {
    let requirement = root().join("harness/peers/chip/cmsis-dsp.txt");
    let folder = root().join("target/cmsis-dsp");
    let mark = folder.join("cmsis-dsp.txt");
    if fs::read(&mark).ok() != Some(fs::read(&requirement)?) {
        eprintln!("Fetching CMSIS-DSP from PyPI into {}", folder.display());
        let download = tempfile::tempdir()?;
        let mut pip = Command::new("python3");
        pip.args("-m pip download --no-deps --no-binary cmsisdsp --requirement".split(' '));
        process::read(pip.arg(&requirement).arg("--dest").arg(download.path()))?;
        let archive = download.path().read_dir()?.next().context("pip left no file")??.path();
        fs::create_dir_all(&folder)?;
        let mut tar = Command::new("tar");
        process::read(
            tar.args(["--strip-components=1", "-xzf"]).arg(archive).current_dir(&folder),
        )?;
        fs::copy(requirement, mark)?;
    }
    Ok(folder)
}
