//! A link in `~/.local/bin`, and a line in the shell's start-up file if that folder is not on the PATH.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use patchbay_clients::{Machine, System, is_in_temporary_folder};
use patchbay_diagnosis::{Code, Diagnosis};

// The folder comes last, so that no other command changes its meaning.
const POSIX_LINE: &str = r#"export PATH="$PATH:$HOME/.local/bin" # Added by Patchbay."#;
const FISH_LINE: &str = "set --global --export PATH $PATH $HOME/.local/bin # Added by Patchbay.";

fn link_folder(machine: &Machine) -> PathBuf {
    machine.home.join(".local/bin")
}

fn link_path(machine: &Machine) -> PathBuf {
    link_folder(machine).join("patchbay")
}

pub(super) fn was_added(program: &Path, machine: &Machine) -> bool {
    leads_to(&link_path(machine), program) && StartupFile::of(machine).is_some_and(|file| file.has_line())
}

pub(super) fn add(program: &Path, machine: &Machine) -> Result<String, Diagnosis> {
    let link = link_path(machine);
    if !leads_to(&link, program) {
        if link.exists() {
            let message = format!("{} is another program", link.display());
            return Err(Diagnosis::new(Code::Usage, message).hint("remove it, and try again"));
        }
        make_link(&link, program)?;
    }

    let folder = link_folder(machine);
    if machine.env.get("PATH").is_some_and(|path| std::env::split_paths(path).any(|listed| listed == folder)) {
        return Ok(format!("Made the link {}.", link.display()));
    }
    let Some(file) = StartupFile::of(machine) else {
        let message = format!("made the link {}, but Patchbay cannot set the PATH of your shell", link.display());
        return Err(Diagnosis::new(Code::Usage, message).hint(format!("add {} to your PATH", folder.display())));
    };
    if !file.has_line() {
        file.append_line().map_err(|error| {
            Diagnosis::io(format!("add a line to {}", file.path.display()), &error)
                .hint(format!("add {} to your PATH", folder.display()))
        })?;
    }
    Ok(format!("Made the link {}, and added a line to {}. Open a new terminal.", link.display(), file.path.display()))
}

/// Points the link at `program`, if the program that it led to is gone.
pub(crate) fn mend_link(program: &Path, machine: &Machine) -> Result<(), Diagnosis> {
    let link = link_path(machine);
    if link.is_symlink() && !link.exists() && !is_in_temporary_folder(program) {
        make_link(&link, program)?;
    }
    Ok(())
}

fn leads_to(link: &Path, program: &Path) -> bool {
    link.canonicalize().is_ok_and(|target| program.canonicalize().is_ok_and(|program| program == target))
}

fn make_link(link: &Path, program: &Path) -> Result<(), Diagnosis> {
    let failed = |error| Diagnosis::io(format!("make the link {}", link.display()), &error);
    if link.is_symlink() {
        fs::remove_file(link).map_err(failed)?;
    }
    create_folder_of(link).and_then(|()| std::os::unix::fs::symlink(program, link)).map_err(failed)
}

fn create_folder_of(file: &Path) -> io::Result<()> {
    file.parent().map_or(Ok(()), fs::create_dir_all)
}

/// The file that the user's shell reads in a new terminal, and the line that it needs.
struct StartupFile {
    path: PathBuf,
    line: &'static str,
}

impl StartupFile {
    fn of(machine: &Machine) -> Option<Self> {
        let home = &machine.home;
        let folder_in = |name: &str| machine.env.get(name).map(PathBuf::from).filter(|folder| folder.is_absolute());
        let path = match Path::new(machine.env.get("SHELL")?).file_name()?.to_str()? {
            "fish" => {
                let config = folder_in("XDG_CONFIG_HOME").unwrap_or_else(|| home.join(".config"));
                return Some(Self { path: config.join("fish/conf.d/patchbay.fish"), line: FISH_LINE });
            }
            "zsh" => folder_in("ZDOTDIR").unwrap_or_else(|| home.clone()).join(".zshrc"),
            // A terminal of macOS starts a login shell, which reads only the first of these files that exists.
            "bash" if machine.system == System::Macos => {
                let files = [".bash_profile", ".bash_login"].map(|name| home.join(name));
                files.into_iter().find(|file| file.exists()).unwrap_or_else(|| home.join(".profile"))
            }
            "bash" => home.join(".bashrc"),
            "sh" | "dash" | "ksh" => home.join(".profile"),
            _ => return None,
        };
        Some(Self { path, line: POSIX_LINE })
    }

    fn has_line(&self) -> bool {
        fs::read(&self.path).is_ok_and(|bytes| String::from_utf8_lossy(&bytes).lines().any(|line| line == self.line))
    }

    fn append_line(&self) -> io::Result<()> {
        create_folder_of(&self.path)?;
        let mut file = File::options().create(true).append(true).open(&self.path)?;
        // The file's last line may lack its line break.
        file.write_all(format!("\n{}\n", self.line).as_bytes())
    }
}
