//! Reading and replacing text files. A file is UTF-8, unless its byte order mark (BOM) says that it is UTF-16.

use std::fs::File;
use std::io::{ErrorKind, Read};
use std::path::{Path, PathBuf};

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use patchbay_diagnosis::{Code, Diagnosis};

use crate::in_use::retry_while_in_use;
use crate::write::write_atomically_if;

pub const MAX_FILE_BYTES: usize = 32 * 1024 * 1024;

/// The byte order mark, once it is decoded.
pub const BOM: &str = "\u{feff}";

/// Reads a file that must exist. The text has no byte order mark.
pub fn read_text(path: &Path) -> Result<String, Diagnosis> {
    TextFile::read(path)?.into_text()
}

/// Like [`read_text`], for a caller that warns of a byte order mark.
pub fn read_text_with_bom(path: &Path) -> Result<String, Diagnosis> {
    let file = TextFile::read(path)?;
    Ok(file.bom().to_owned() + &file.into_text()?)
}

/// Strips the byte order mark from text that was pasted, piped in or handed over by another program. A [`TextFile`]
/// strips its own.
pub fn without_bom(text: &str) -> &str {
    text.strip_prefix(BOM).unwrap_or(text)
}

/// Decodes at most 32 MiB. A byte order mark stays at the start of the text.
pub fn decode_text(bytes: &[u8]) -> Result<String, Diagnosis> {
    if bytes.len() > MAX_FILE_BYTES {
        return Err(too_large("it"));
    }
    let encoding = encoding_of(bytes);
    // UTF-16 without its mark often passes as UTF-8, and would then fail with a puzzling syntax error.
    if encoding == UTF_8
        && let Some(offset) = bytes.iter().position(|byte| *byte == 0)
    {
        let place = place_of_byte(bytes, offset);
        return Err(undecodable(format!(
            "{place}: not UTF-8 text: it has a NUL byte, as UTF-16 without a byte order mark does"
        )));
    }
    match encoding.decode_without_bom_handling_and_without_replacement(bytes) {
        Some(text) => Ok(text.into_owned()),
        None if encoding == UTF_8 => {
            let place = place_of_byte(bytes, Encoding::utf8_valid_up_to(bytes));
            Err(undecodable(format!("{place}: not UTF-8 text")))
        }
        None => Err(undecodable("it starts as UTF-16 but is not valid".into())),
    }
}

fn encoding_of(bytes: &[u8]) -> &'static Encoding {
    match Encoding::for_bom(bytes) {
        Some((encoding, _)) => encoding,
        None => UTF_8,
    }
}

/// `encoding_rs` follows the web's standard, which never writes UTF-16.
fn encode(text: &str, encoding: &'static Encoding) -> Vec<u8> {
    if encoding == UTF_16LE {
        text.encode_utf16().flat_map(u16::to_le_bytes).collect()
    } else if encoding == UTF_16BE {
        text.encode_utf16().flat_map(u16::to_be_bytes).collect()
    } else {
        text.as_bytes().to_vec()
    }
}

fn place_of_byte(bytes: &[u8], offset: usize) -> String {
    let before = String::from_utf8_lossy(&bytes[..offset]);
    line_and_column(&before, before.len())
}

fn undecodable(message: String) -> Diagnosis {
    Diagnosis::new(Code::Unreadable, message).hint("save it as UTF-8")
}

/// A text file as it was at one moment. It can be replaced only while nobody else has changed it.
///
/// The byte order mark is taken off on reading, and put back on writing.
#[derive(Clone)]
pub struct TextFile {
    path: PathBuf,
    text: Option<String>,
    encoding: &'static Encoding,
    has_bom: bool,
}

impl TextFile {
    /// Reads the file, which need not exist.
    pub fn read(path: &Path) -> Result<Self, Diagnosis> {
        let bytes = match retry_while_in_use(|| read_just_past_limit(path)) {
            Ok(bytes) => bytes,
            Err(error) if error.kind() == ErrorKind::NotFound => {
                return Ok(Self { path: path.to_owned(), text: None, encoding: UTF_8, has_bom: false });
            }
            Err(error) => {
                let failure = Diagnosis::io(format!("read {}", path.display()), &error);
                return Err(Diagnosis { code: Code::Unreadable, ..failure });
            }
        };
        let mut text = decode_text(&bytes).map_err(|error| in_file(path, error))?;
        let has_bom = text.starts_with(BOM);
        if has_bom {
            text.replace_range(..BOM.len(), "");
        }
        Ok(Self { path: path.to_owned(), text: Some(text), encoding: encoding_of(&bytes), has_bom })
    }

    /// `None` if the file did not exist.
    pub fn text(&self) -> Option<&str> {
        self.text.as_deref()
    }

    /// What stands before the text in the file: [`BOM`], or nothing.
    pub fn bom(&self) -> &'static str {
        if self.has_bom { BOM } else { "" }
    }

    /// Fails with [`Code::ChangedMeanwhile`] if the file is no longer as it was read.
    pub fn check_unchanged(&self) -> Result<(), Diagnosis> {
        let now = Self::read(&self.path)?;
        if now.text == self.text && now.has_bom == self.has_bom {
            return Ok(());
        }
        let message = format!("another program changed {} meanwhile, so it was not written", self.path.display());
        Err(Diagnosis::new(Code::ChangedMeanwhile, message).hint("try again"))
    }

    /// Writes `text` atomically in the file's own encoding, unless the file has changed since it was read.
    pub fn replace(&self, text: &str) -> Result<(), Diagnosis> {
        let bytes = encode(&[self.bom(), text].concat(), self.encoding);
        if bytes.len() > MAX_FILE_BYTES {
            return Err(too_large(&format!("the new content of {}", self.path.display())));
        }
        write_atomically_if(&self.path, &bytes, || self.check_unchanged())
    }

    fn into_text(self) -> Result<String, Diagnosis> {
        self.text.ok_or_else(|| {
            Diagnosis::new(Code::Unreadable, format!("could not read {}: no such file", self.path.display()))
        })
    }
}

/// One byte past the limit shows that a file is too large, even if it has no end.
fn read_just_past_limit(path: &Path) -> std::io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    // Windows would say that access is denied.
    if path.is_dir() {
        return Err(ErrorKind::IsADirectory.into());
    }
    File::open(path)?.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// The failure for something that is past [`MAX_FILE_BYTES`].
pub fn too_large(what: &str) -> Diagnosis {
    Diagnosis::new(Code::TooLarge, format!("{what} is larger than the limit of 32 MiB"))
}

/// Says which file a problem is in.
pub fn in_file(path: &Path, error: Diagnosis) -> Diagnosis {
    Diagnosis { message: format!("{}: {}", path.display(), error.message), ..error }
}

/// "line 3, column 7" for a byte offset.
pub fn line_and_column(text: &str, offset: usize) -> String {
    let before = &text[..text.floor_char_boundary(offset)];
    let line = before.rsplit('\n').next().unwrap_or_default();
    format!("line {}, column {}", before.matches('\n').count() + 1, line.chars().count() + 1)
}
