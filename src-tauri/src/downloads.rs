//! Saves a file that the page has made, such as an export, in the user's folder for downloads.

use std::fs::{self, OpenOptions};
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use patchbay_diagnosis::Diagnosis;

/// Writes a new file that only the user can read. Where `name` is taken, a number is added to it.
pub fn save(folder: &Path, name: &str, content: &[u8]) -> Result<PathBuf, Diagnosis> {
    let failure = |error| Diagnosis::io(format_args!("save a file in {}", folder.display()), &error);
    fs::create_dir_all(folder).map_err(failure)?;
    let mut options = OpenOptions::new();
    options.write(true).create_new(true);
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);

    let name = safe_name(name);
    let mut path = folder.join(&name);
    let mut number = 1;
    let mut file = loop {
        match options.open(&path) {
            Ok(file) => break file,
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {
                number += 1;
                path = folder.join(with_number(&name, number));
            }
            Err(error) => return Err(failure(error)),
        }
    };
    if let Err(error) = file.write_all(content) {
        fs::remove_file(&path).ok();
        return Err(failure(error));
    }
    Ok(path)
}

/// A server may have chosen the name, so it cannot lead out of the folder or make a hidden file.
fn safe_name(name: &str) -> String {
    /// At four bytes for each character, this still fits every file system.
    const MAX_CHARS: usize = 60;
    let plain = name.replace(|letter: char| !letter.is_alphanumeric() && !".-_ ".contains(letter), "_");
    // The end is kept, since it has the extension.
    let excess = plain.chars().count().saturating_sub(MAX_CHARS);
    let short: String = plain.chars().skip(excess).collect();
    match short.trim_matches(['.', ' ']) {
        "" => "download".to_owned(),
        trimmed => trimmed.to_owned(),
    }
}

fn with_number(name: &str, number: u32) -> String {
    match name.rsplit_once('.') {
        Some((stem, extension)) => format!("{stem} ({number}).{extension}"),
        None => format!("{name} ({number})"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_stays_in_the_folder_and_hides_no_file() {
        assert_eq!(safe_name("../../.bashrc"), "_.._.bashrc");
        assert_eq!(safe_name(r"C:\Users\a.png"), "C__Users_a.png");
        assert_eq!(safe_name(".."), "download");
        assert_eq!(safe_name("Müller 1.pdf"), "Müller 1.pdf");
        assert_eq!(safe_name(&format!("{}.csv", "a".repeat(300))), format!("{}.csv", "a".repeat(56)));
    }
}
