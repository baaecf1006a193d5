//! `wavetally generate`, for packagers.

use anyhow::{Context, Result};
use clap::CommandFactory;
use clap_complete::Shell;
use std::{fs, path::PathBuf};

/// Where each shell looks for completions, under `share`.
const COMPLETIONS: [(Shell, &str); 3] = [
    (Shell::Bash, "bash-completion/completions/wavetally"),
    (Shell::Fish, "fish/vendor_completions.d/wavetally.fish"),
    (Shell::Zsh, "zsh/site-functions/_wavetally"),
];

#[derive(clap::Args)]
pub struct Args {
    /// The `share` folder to write into, such as ~/.local/share
    share: PathBuf,
}

pub fn run(args: &Args) -> Result<()> {
    write_all(args).with_context(|| format!("cannot write into {}", args.share.display()))
}

fn write_all(args: &Args) -> std::io::Result<()> {
    for (shell, place) in COMPLETIONS {
        let (path, mut script) = (args.share.join(place), Vec::new());
        clap_complete::generate(shell, &mut crate::Cli::command(), "wavetally", &mut script);
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        fs::write(path, script)?;
    }
    let manual = args.share.join("man/man1");
    fs::create_dir_all(&manual)?;
    clap_mangen::generate_to(crate::Cli::command(), manual)
}
